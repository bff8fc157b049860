//! Compiles compute shaders to AMD machine code, and finds divergence bugs.
