//! Lane maps as text.

use wavelane_isa::{Dpp, DppCtrl, Wave};

/// Lane numbers in columns, with a dot where there is none.
pub fn numbers(lanes: impl IntoIterator<Item = Option<u32>>) -> String {
    lanes.into_iter().map(|lane| lane.map_or("  .".into(), |lane| format!("{lane:3}"))).collect()
}

/// A grid with a line for each lane, and a mark in the column of the lane that it reads.
pub fn control(dpp: Dpp, wave: Wave) -> String {
    let ruler = |digit: fn(u32) -> String| {
        (0..wave.lanes()).map(|lane| gap(lane).to_owned() + &digit(lane)).collect::<String>()
    };
    let tens = ruler(|lane| if lane % 10 == 0 { (lane / 10).to_string() } else { " ".into() });
    let mut text = format!("     {}\nlane {}  reads\n", tens.trim_end(), ruler(|lane| (lane % 10).to_string()));
    for lane in 0..wave.lanes() {
        let source = source(dpp, lane, wave);
        let cell = |column| [gap(column), if source == Ok(column) { "#" } else { "." }].concat();
        let cells: String = (0..wave.lanes()).map(cell).collect();
        text += &format!("{lane:4} {cells}  {}\n", source.map_or_else(String::from, |source| source.to_string()));
    }
    text
}

/// Sets the rows of 16 lanes apart.
fn gap(lane: u32) -> &'static str {
    if lane.is_multiple_of(16) { " " } else { "" }
}

/// The lane that `lane` reads, or else what becomes of it.
fn source(dpp: Dpp, lane: u32, wave: Wave) -> Result<u32, &'static str> {
    let Dpp::Dpp16(masks) = dpp else { return dpp.source_lane(lane, wave).ok_or("nothing") };
    match dpp.source_lane(lane, wave) {
        _ if !masks.enables(lane) => Err("masked off, not written"),
        Some(source) => Ok(source),
        None if masks.fetch_inactive || matches!(masks.ctrl, DppCtrl::RowBcast15 | DppCtrl::RowBcast31) => {
            Err("disputed: mask it off")
        }
        None if masks.bound_ctrl => Err("zero"),
        None => Err("no source, not written"),
    }
}
