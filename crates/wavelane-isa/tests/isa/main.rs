mod dpp;
mod encoding;
mod image;
mod llvm;
mod matrix;
mod samples;
