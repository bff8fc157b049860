mod dpp;
mod encoding;
mod llvm;
mod matrix;
mod samples;
