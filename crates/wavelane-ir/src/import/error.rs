use std::fmt;

/// Why a module gave no kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    offset: Option<u32>,
    /// The whole text, with its heading and its place.
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The module breaks a rule of SPIR-V or of Vulkan.
    Invalid,
    /// The module uses a feature that the compiler lacks.
    Unsupported,
    /// The module passes one of the stated limits.
    Limit,
    /// The options name an entry point or give a value that does not fit the module.
    Options,
}

impl Error {
    /// `offset` is the word offset of the SPIR-V instruction at fault.
    #[cold]
    pub fn new(kind: ErrorKind, offset: Option<u32>, message: impl fmt::Display) -> Self {
        let heading = match kind {
            ErrorKind::Invalid => "invalid SPIR-V: ",
            ErrorKind::Unsupported => "not supported: ",
            ErrorKind::Limit => "limit exceeded: ",
            ErrorKind::Options => "",
        };
        let place = offset.map_or_else(String::new, |offset| format!(" (at word {offset})"));
        Self(Box::new(Details { kind, offset, text: format!("{heading}{message}{place}") }))
    }

    /// An error from the resolved module, worded as the importer's own are.
    #[cold]
    pub(super) fn of_declaration(error: wavelane_spirv::Error) -> Self {
        Self::new(kind_of(&error), error.offset(), error.message())
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The word offset of the SPIR-V instruction at fault, if one is.
    pub fn offset(&self) -> Option<u32> {
        self.0.offset
    }
}

impl From<wavelane_spirv::Error> for Error {
    #[cold]
    fn from(error: wavelane_spirv::Error) -> Self {
        Self(Box::new(Details { kind: kind_of(&error), offset: error.offset(), text: error.to_string() }))
    }
}

fn kind_of(error: &wavelane_spirv::Error) -> ErrorKind {
    match error.kind() {
        wavelane_spirv::ErrorKind::Unsupported => ErrorKind::Unsupported,
        wavelane_spirv::ErrorKind::Limit => ErrorKind::Limit,
        wavelane_spirv::ErrorKind::EntryPoint => ErrorKind::Options,
        _ => ErrorKind::Invalid,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

impl std::error::Error for Error {}
