mod branches;
mod fences;
mod hazards;
mod kit;
mod llvm;
mod object;
mod random;
mod waits;
