mod dpp;
mod encoding;
mod llvm;
mod samples;
