//! What `wavelane vulkan` was asked for.

use std::sync::LazyLock;

use ash::vk;
use wavelane_journal::{SETTINGS_VARIABLE, Settings, VERSION};

use crate::failure::{Failure, Result};

pub fn settings() -> Result<&'static Settings> {
    static SETTINGS: LazyLock<std::result::Result<Settings, String>> = LazyLock::new(read);
    SETTINGS.as_ref().map_err(|reason| Failure::new(vk::Result::ERROR_INITIALIZATION_FAILED, reason))
}

fn read() -> std::result::Result<Settings, String> {
    let Some(text) = std::env::var_os(SETTINGS_VARIABLE) else { return Ok(Settings::default()) };
    let settings = serde_json::from_slice::<Settings>(text.as_encoded_bytes()).ok();
    settings.filter(|settings| settings.version == VERSION).ok_or_else(|| {
        format!(
            "the driver is version {VERSION}, but {SETTINGS_VARIABLE} was not set by that version of `wavelane vulkan`"
        )
    })
}
