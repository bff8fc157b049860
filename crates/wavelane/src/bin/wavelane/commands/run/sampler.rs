//! The settings of `--sampler`.

use std::ops::RangeInclusive;
use std::str::FromStr;

use wavelane::{AddressMode, Border, Compare, Filter, Reduction, Sampler};

use super::words::{choose, find, list, plain};

const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const ADDRESS_MODES: &[(&str, AddressMode)] = &[
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
    ("mirror_clamp_to_edge", AddressMode::MirrorClampToEdge),
    ("clamp", AddressMode::ClampToEdge),
    ("mirror", AddressMode::MirroredRepeat),
];
const BORDERS: &[(&str, Border)] = &[
    ("transparent_black", Border::TransparentBlack),
    ("opaque_black", Border::OpaqueBlack),
    ("opaque_white", Border::OpaqueWhite),
];
const COMPARISONS: &[(&str, Compare)] = &[
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less_or_equal", Compare::LessOrEqual),
    ("greater", Compare::Greater),
    ("not_equal", Compare::NotEqual),
    ("greater_or_equal", Compare::GreaterOrEqual),
    ("always", Compare::Always),
];
const REDUCTIONS: &[(&str, Reduction)] =
    &[("average", Reduction::Average), ("min", Reduction::Min), ("max", Reduction::Max)];
const KEYS: &str =
    "filter=, mag=, min=, mip=, address=, u=, v=, w=, border=, lod_bias=, min_lod=, max_lod=, compare=, reduction=";

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub sampler: Sampler,
    /// Whether `compare=` is among them.
    pub compares: bool,
}

impl FromStr for Settings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut settings = Self::default();
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            match setting.split_once('=') {
                Some((key, value)) => settings.set(key, value)?,
                None if find(setting, FILTERS).is_some() => settings.set("filter", setting)?,
                None if find(setting, ADDRESS_MODES).is_some() => settings.set("address", setting)?,
                None if matches!(&*plain(setting), "unnormalised" | "unnormalized") => {
                    settings.sampler.unnormalised = true;
                }
                None => return Err(unknown(setting)),
            }
        }
        settings.finish()
    }
}

impl Settings {
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let sampler = &mut self.sampler;
        let (filter, address_mode) = (|| choose(key, value, FILTERS), || choose(key, value, ADDRESS_MODES));
        let number = |range: RangeInclusive<f32>| {
            let number = value.trim().parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| {
                format!("`{key}` cannot be `{value}`; it takes a number from {} to {}", range.start(), range.end())
            })
        };
        match &*plain(key) {
            "filter" => [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] = [filter()?; 3],
            "mag" => sampler.mag_filter = filter()?,
            "min" => sampler.min_filter = filter()?,
            "mip" => sampler.mip_filter = filter()?,
            "address" => sampler.address_modes = [address_mode()?; 3],
            "u" => sampler.address_modes[0] = address_mode()?,
            "v" => sampler.address_modes[1] = address_mode()?,
            "w" => sampler.address_modes[2] = address_mode()?,
            "border" => sampler.border = choose(key, value, BORDERS)?,
            "lod_bias" => sampler.lod_bias = number(-16.0..=16.0)?,
            "min_lod" => sampler.min_lod = number(0.0..=15.0)?,
            "max_lod" => sampler.max_lod = number(0.0..=f32::INFINITY)?,
            "compare" => (sampler.compare, self.compares) = (choose(key, value, COMPARISONS)?, true),
            "reduction" => sampler.reduction = choose(key, value, REDUCTIONS)?,
            _ => return Err(unknown(key)),
        }
        Ok(())
    }

    /// Refuses what Vulkan does not allow, as its results would mean nothing.
    fn finish(mut self) -> Result<Self, String> {
        let Sampler { min_lod, max_lod, address_modes: [u, v, _], .. } = self.sampler;
        if min_lod > max_lod {
            return Err(format!("`min_lod` is {min_lod}, which is above the `max_lod` of {max_lod}"));
        }
        if self.compares && self.sampler.reduction != Reduction::Average {
            return Err("`compare` goes with no `reduction` but `average`".into());
        }
        if self.sampler.unnormalised {
            let clamps = |mode| matches!(mode, AddressMode::ClampToEdge | AddressMode::ClampToBorder);
            let has_levels = min_lod > 0.0 || max_lod > 0.0 && max_lod.is_finite();
            if !clamps(u)
                || !clamps(v)
                || has_levels
                || self.compares
                || self.sampler.mag_filter != self.sampler.min_filter
            {
                return Err("`unnormalised` needs `clamp_to_edge` or `clamp_to_border`, the same `min` as `mag`, \
                            level 0 alone, and no `compare`"
                    .into());
            }
            (self.sampler.mip_filter, self.sampler.max_lod) = (Filter::Nearest, 0.0);
        }
        Ok(self)
    }
}

fn unknown(setting: &str) -> String {
    let (filters, modes) = (list(FILTERS), list(ADDRESS_MODES));
    format!("unknown setting `{setting}`; the known ones are {filters}, {modes}, unnormalised, {KEYS}")
}
