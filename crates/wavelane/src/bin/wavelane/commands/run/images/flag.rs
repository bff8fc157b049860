//! What follows the binding in `--image`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use wavelane::{Format, Shape};

use super::super::words::{choose, plain};
use super::size::Size;

pub const SHAPES: &[(&str, Shape)] = &[
    ("buffer", Shape::Buffer),
    ("1d", Shape::D1),
    ("1d_array", Shape::D1Array),
    ("2d", Shape::D2),
    ("2d_array", Shape::D2Array),
    ("3d", Shape::D3),
    ("cube", Shape::Cube),
    ("cube_array", Shape::CubeArray),
];
pub const OPTIONS: &str = "format=NAME, size=WxHxD, levels=COUNT|all, level1=PATH and so on, shape=SHAPE";

#[derive(Clone, Copy)]
pub enum Levels {
    All,
    Count(u32),
}

#[derive(Clone, Default)]
pub struct ImageFlag {
    /// Without one, the image is zeros.
    pub path: Option<PathBuf>,
    pub size: Option<Size>,
    pub format: Option<Format>,
    pub levels: Option<Levels>,
    /// The files for levels from 1 on.
    pub level_paths: BTreeMap<u32, PathBuf>,
    pub shape: Option<Shape>,
}

impl FromStr for ImageFlag {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut flag, mut source) = (Self::default(), text);
        while let Some((rest, key, value)) = last_option(source).filter(|_| !Path::new(source).is_file()) {
            flag.set(key, value)?;
            source = rest;
        }
        match source.strip_prefix("zeros:") {
            Some(_) if source.contains(',') => return Err(format!("the options after a size are {OPTIONS}")),
            Some(size) => flag.set("size", size)?,
            None if source.is_empty() => return Err("it names no file".into()),
            None => flag.path = Some(source.into()),
        }
        Ok(flag)
    }
}

impl ImageFlag {
    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let name = plain(key);
        let is_repeated = match &*name {
            "format" => self.format.replace(plain(value).parse::<Format>().map_err(|it| it.to_string())?).is_some(),
            "size" => self.size.replace(value.parse()?).is_some(),
            "shape" => self.shape.replace(choose(key, value, SHAPES)?).is_some(),
            "levels" if plain(value) == "all" => self.levels.replace(Levels::All).is_some(),
            "levels" => {
                let count = value.parse().map_err(|_| format!("`levels` takes a number or `all`, not `{value}`"))?;
                self.levels.replace(Levels::Count(count)).is_some()
            }
            _ => match name.strip_prefix("level").map(str::parse::<u8>) {
                Some(Ok(level @ 1..)) => self.level_paths.insert(level.into(), value.into()).is_some(),
                _ => return Err(format!("unknown option `{key}`; the known ones are {OPTIONS}")),
            },
        };
        if is_repeated { Err(format!("`{key}` is given twice")) } else { Ok(()) }
    }
}

/// Splits `REST,KEY=VALUE`. A comma with no key after it belongs to a path.
pub fn last_option(text: &str) -> Option<(&str, &str, &str)> {
    text.rmatch_indices(',').find_map(|(comma, _)| {
        let (key, value) = text[comma + 1..].split_once('=')?;
        let is_key = key.trim().chars().all(|it| it.is_ascii_alphanumeric() || it == '_' || it == '-');
        is_key.then(|| (&text[..comma], key.trim(), value))
    })
}
