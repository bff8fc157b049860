//! Why a call did not succeed.

use std::fmt::Display;

use ash::vk;
use wavelane::{ErrorKind, Refusal};

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: vk::Result,
    /// For the user. There is none for codes that programs expect and handle, such as a full descriptor pool.
    pub message: Option<String>,
}

impl Failure {
    pub fn new(code: vk::Result, message: impl Display) -> Self {
        Self { code, message: Some(message.to_string()) }
    }

    /// The program broke one of Vulkan's rules.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(vk::Result::ERROR_VALIDATION_FAILED_EXT, message)
    }

    pub fn unsupported(message: impl Display) -> Self {
        Self::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, message)
    }

    /// Puts `context` before the message.
    pub fn within(self, context: impl Display) -> Self {
        Self { message: self.message.map(|message| format!("{context}: {message}")), ..self }
    }
}

impl From<vk::Result> for Failure {
    fn from(code: vk::Result) -> Self {
        Self { code, message: None }
    }
}

impl From<wavelane::Error> for Failure {
    fn from(error: wavelane::Error) -> Self {
        let code = match (error.kind(), error.refusal()) {
            (_, Some(Refusal::Unsupported)) => vk::Result::ERROR_FEATURE_NOT_PRESENT,
            (_, Some(Refusal::Limit)) | (ErrorKind::Device, _) => vk::Result::ERROR_INITIALIZATION_FAILED,
            (ErrorKind::Shader | ErrorKind::Options | ErrorKind::Dispatch, _) => {
                vk::Result::ERROR_VALIDATION_FAILED_EXT
            }
            _ => vk::Result::ERROR_UNKNOWN,
        };
        Self::new(code, error)
    }
}

/// Fails as [`Failure::invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::failure::Failure::invalid(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;
