//! Reads SPIR-V and recovers its structured control flow.
