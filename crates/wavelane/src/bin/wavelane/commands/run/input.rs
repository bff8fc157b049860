//! A file or a pipe that holds a buffer or an image.

use std::fs::File;
use std::io::{self, Error, Read, Result};
use std::path::Path;

use crate::files::{has_extension, is_standard_stream};

/// Enough to tell a file's kind, and a PNG's size.
const START_BYTES: u64 = 64;

pub struct Input {
    start: Vec<u8>,
    rest: Box<dyn Read>,
    /// 0 for a pipe.
    size: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if has_extension(path, "npz") {
            return Err(Error::other("it is an archive of arrays; save one of them as .npy"));
        }
        let (size, mut rest): (_, Box<dyn Read>) = if is_standard_stream(path) {
            (0, Box::new(io::stdin()))
        } else {
            let file = File::open(path)?;
            (file.metadata()?.len(), Box::new(file))
        };
        let mut start = Vec::new();
        rest.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        Ok(Self { start, rest, size })
    }

    pub fn start(&self) -> &[u8] {
        &self.start
    }

    /// All of its bytes, if there are no more than `limit`.
    pub fn read(self, limit: u64) -> Result<Vec<u8>> {
        let check =
            |size| if size <= limit { Ok(()) } else { Err(Error::other(format!("it has more than {limit} bytes"))) };
        check(self.size)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.size as usize)?;
        check(self.start.chain(self.rest).take(limit + 1).read_to_end(&mut bytes)? as u64)?;
        Ok(bytes)
    }
}
