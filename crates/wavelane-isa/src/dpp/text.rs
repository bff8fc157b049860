//! DPP controls in LLVM's syntax.

use std::fmt;
use std::str::FromStr;

use super::{Dpp, Dpp8, Dpp16, DppCtrl, DppError};

impl fmt::Display for DppCtrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::QuadPerm(p) => write!(f, "quad_perm:[{},{},{},{}]", p & 3, p >> 2 & 3, p >> 4 & 3, p >> 6),
            Self::RowShl(n) => write!(f, "row_shl:{n}"),
            Self::RowShr(n) => write!(f, "row_shr:{n}"),
            Self::RowRor(n) => write!(f, "row_ror:{n}"),
            Self::WaveShl1 => f.write_str("wave_shl:1"),
            Self::WaveRol1 => f.write_str("wave_rol:1"),
            Self::WaveShr1 => f.write_str("wave_shr:1"),
            Self::WaveRor1 => f.write_str("wave_ror:1"),
            Self::RowMirror => f.write_str("row_mirror"),
            Self::RowHalfMirror => f.write_str("row_half_mirror"),
            Self::RowBcast15 => f.write_str("row_bcast:15"),
            Self::RowBcast31 => f.write_str("row_bcast:31"),
            Self::RowNewBcast(n) => write!(f, "row_newbcast:{n}"),
            Self::RowShare(n) => write!(f, "row_share:{n}"),
            Self::RowXmask(n) => write!(f, "row_xmask:{n}"),
        }
    }
}

impl fmt::Display for Dpp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Dpp16(dpp) => {
                write!(f, "{} row_mask:{:#x} bank_mask:{:#x}", dpp.ctrl, dpp.row_mask, dpp.bank_mask)?;
                if dpp.bound_ctrl {
                    f.write_str(" bound_ctrl:1")?;
                }
            }
            Self::Dpp8(dpp) => write!(f, "dpp8:[{}]", dpp.lanes().map(|lane| lane.to_string()).join(","))?,
        }
        f.write_str(if self.fetch_inactive() { " fi:1" } else { "" })
    }
}

/// One `name` or `name:value`.
struct Item<'a> {
    text: &'a str,
    name: &'a str,
    value: &'a str,
}

impl<'a> Item<'a> {
    fn new(text: &'a str) -> Self {
        let (name, value) = text.split_once(':').unwrap_or((text, ""));
        Self { text, name, value }
    }

    fn syntax(&self) -> DppError {
        DppError::Syntax(self.text.to_owned())
    }

    fn out_of_range(&self) -> DppError {
        DppError::OutOfRange(self.text.to_owned())
    }

    fn below(&self, digits: &str, limit: u8) -> Result<u8, DppError> {
        let digits = digits.trim();
        let number = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        match number.map_err(|_| self.syntax())? {
            number if number < limit.into() => Ok(number as u8),
            _ => Err(self.out_of_range()),
        }
    }

    fn number(&self, limit: u8) -> Result<u8, DppError> {
        self.below(self.value, limit)
    }

    fn lanes<const N: usize>(&self) -> Result<[u8; N], DppError> {
        let list = self.value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).ok_or_else(|| self.syntax())?;
        let lanes: Vec<u8> = list.split(',').map(|lane| self.below(lane, N as u8)).collect::<Result<_, _>>()?;
        lanes.try_into().map_err(|_| self.syntax())
    }

    fn control(&self) -> Result<DppCtrl, DppError> {
        let only = |value: u8, ctrl| if self.number(64)? == value { Ok(ctrl) } else { Err(self.out_of_range()) };
        let ctrl = match self.name {
            "quad_perm" => DppCtrl::quad_perm(self.lanes()?),
            "row_shl" => DppCtrl::RowShl(self.number(16)?),
            "row_shr" => DppCtrl::RowShr(self.number(16)?),
            "row_ror" => DppCtrl::RowRor(self.number(16)?),
            "wave_shl" => only(1, DppCtrl::WaveShl1)?,
            "wave_rol" => only(1, DppCtrl::WaveRol1)?,
            "wave_shr" => only(1, DppCtrl::WaveShr1)?,
            "wave_ror" => only(1, DppCtrl::WaveRor1)?,
            "row_mirror" if self.text == self.name => DppCtrl::RowMirror,
            "row_half_mirror" if self.text == self.name => DppCtrl::RowHalfMirror,
            "row_bcast" => only(15, DppCtrl::RowBcast15).or_else(|_| only(31, DppCtrl::RowBcast31))?,
            "row_newbcast" => DppCtrl::RowNewBcast(self.number(16)?),
            "row_share" => DppCtrl::RowShare(self.number(16)?),
            "row_xmask" => DppCtrl::RowXmask(self.number(16)?),
            _ => return Err(self.syntax()),
        };
        ctrl.check_amount().map(|()| ctrl)
    }
}

impl FromStr for DppCtrl {
    type Err = DppError;

    fn from_str(text: &str) -> Result<Self, DppError> {
        Item::new(text.trim()).control()
    }
}

/// Reads a control and then any of `row_mask`, `bank_mask`, `bound_ctrl` and `fi`.
///
/// `bound_ctrl:0` is refused, because LLVM takes it to set the bit on some targets and to clear it on others.
impl FromStr for Dpp {
    type Err = DppError;

    fn from_str(text: &str) -> Result<Self, DppError> {
        let text = text.trim();
        let end = text.find(']').map(|at| at + 1).or_else(|| text.find(char::is_whitespace)).unwrap_or(text.len());
        let (first, rest) = (Item::new(&text[..end]), &text[end..]);
        let mut dpp = match first.name {
            "dpp8" => Self::Dpp8(Dpp8::new(first.lanes()?)),
            _ => first.control()?.into(),
        };
        for item in rest.split_whitespace().map(Item::new) {
            match (&mut dpp, item.name) {
                (Self::Dpp16(dpp), "row_mask") => dpp.row_mask = item.number(16)?,
                (Self::Dpp16(dpp), "bank_mask") => dpp.bank_mask = item.number(16)?,
                (Self::Dpp16(dpp), "bound_ctrl") if item.number(2)? == 1 => dpp.bound_ctrl = true,
                (Self::Dpp16(Dpp16 { fetch_inactive, .. }) | Self::Dpp8(Dpp8 { fetch_inactive, .. }), "fi") => {
                    *fetch_inactive = item.number(2)? == 1;
                }
                _ => return Err(item.syntax()),
            }
        }
        Ok(dpp)
    }
}
