//! Data-parallel primitives: the controls with which a vector instruction reads its first source from another lane.
//!
//! ```
//! use wavelane_isa::{Dpp, DppCtrl, Target, Wave};
//!
//! let target = Target::by_name("gfx1100")?;
//! let dpp: Dpp = "row_xmask:5 bound_ctrl:1".parse()?;
//! dpp.check(target)?;
//! assert_eq!(dpp.source_lane(18, Wave::W32), Some(23));
//! assert_eq!(DppCtrl::decode(0x111, target)?, DppCtrl::RowShr(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fmt;

use crate::target::{Target, Wave};

mod text;

/// Which lane each lane reads in DPP16. A row is 16 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DppCtrl {
    /// Two bits for each lane of a quad, lane 0 lowest.
    QuadPerm(u8),
    /// Lane `i` reads `i + n` in its row, for `n` from 1 to 15.
    RowShl(u8),
    /// Lane `i` reads `i - n` in its row, for `n` from 1 to 15.
    RowShr(u8),
    /// Like `RowShr`, but wrapping round the row.
    RowRor(u8),
    /// Lane `i` reads `i + 1`.
    WaveShl1,
    /// Like `WaveShl1`, but wrapping round the wave.
    WaveRol1,
    /// Lane `i` reads `i - 1`.
    WaveShr1,
    /// Like `WaveShr1`, but wrapping round the wave.
    WaveRor1,
    /// Lane `i` reads `i ^ 15`.
    RowMirror,
    /// Lane `i` reads `i ^ 7`.
    RowHalfMirror,
    /// Each row reads the last lane of the row before it.
    RowBcast15,
    /// The upper two rows read lane 31.
    RowBcast31,
    /// Each lane reads lane `n` of its row, on CDNA.
    RowNewBcast(u8),
    /// Each lane reads lane `n` of its row, on RDNA.
    RowShare(u8),
    /// Lane `i` reads `i ^ n`, for `n` below 16.
    RowXmask(u8),
}

/// Why a control cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DppError {
    /// The number lies in an unused range, or is a shift by zero.
    UnusedCode(u16),
    /// An amount, lane or mask is outside the range that its field allows.
    OutOfRange(String),
    /// The target lacks the feature.
    Unsupported {
        /// The control or modifier, in LLVM's syntax.
        feature: String,
        /// The target's name.
        target: &'static str,
    },
    /// The text is not in LLVM's syntax.
    Syntax(String),
}

impl fmt::Display for DppError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnusedCode(code) => write!(f, "{code:#x} is not a DPP control"),
            Self::OutOfRange(text) => write!(f, "`{text}` is out of range"),
            Self::Unsupported { feature, target } => write!(f, "{target} does not have `{feature}`"),
            Self::Syntax(text) => {
                write!(f, "cannot read `{text}` as a DPP control, such as `row_shr:1` or `quad_perm:[1,0,3,2]`")
            }
        }
    }
}

impl std::error::Error for DppError {}

fn require(present: bool, feature: impl fmt::Display, target: &Target) -> Result<(), DppError> {
    if present { Ok(()) } else { Err(DppError::Unsupported { feature: feature.to_string(), target: target.name }) }
}

impl DppCtrl {
    /// Each lane reads itself.
    pub const IDENTITY: Self = Self::QuadPerm(0xe4);

    /// The permutation in which lane `i` of each quad reads `lanes[i]`, taken modulo 4.
    pub const fn quad_perm(lanes: [u8; 4]) -> Self {
        Self::QuadPerm(lanes[0] & 3 | (lanes[1] & 3) << 2 | (lanes[2] & 3) << 4 | (lanes[3] & 3) << 6)
    }

    /// Every control that the target has, in the order of their codes.
    pub fn all(target: &Target) -> impl Iterator<Item = DppCtrl> {
        (0..0x170).filter_map(|code| Self::decode(code, target).ok())
    }

    /// The 9-bit `dpp_ctrl` field. It means something only for a control that passes [`check`](Self::check).
    pub const fn encode(self) -> u16 {
        match self {
            Self::QuadPerm(lanes) => lanes as u16,
            Self::RowShl(n) => 0x100 + n as u16,
            Self::RowShr(n) => 0x110 + n as u16,
            Self::RowRor(n) => 0x120 + n as u16,
            Self::WaveShl1 => 0x130,
            Self::WaveRol1 => 0x134,
            Self::WaveShr1 => 0x138,
            Self::WaveRor1 => 0x13c,
            Self::RowMirror => 0x140,
            Self::RowHalfMirror => 0x141,
            Self::RowBcast15 => 0x142,
            Self::RowBcast31 => 0x143,
            Self::RowNewBcast(n) | Self::RowShare(n) => 0x150 + n as u16,
            Self::RowXmask(n) => 0x160 + n as u16,
        }
    }

    /// The control that a `dpp_ctrl` field means on the target.
    pub fn decode(code: u16, target: &Target) -> Result<Self, DppError> {
        let n = (code & 15) as u8;
        let ctrl = match code {
            0..=0xff => Self::QuadPerm(code as u8),
            0x101..=0x10f => Self::RowShl(n),
            0x111..=0x11f => Self::RowShr(n),
            0x121..=0x12f => Self::RowRor(n),
            0x130 => Self::WaveShl1,
            0x134 => Self::WaveRol1,
            0x138 => Self::WaveShr1,
            0x13c => Self::WaveRor1,
            0x140 => Self::RowMirror,
            0x141 => Self::RowHalfMirror,
            0x142 => Self::RowBcast15,
            0x143 => Self::RowBcast31,
            0x150..=0x15f if target.dpp_wave_controls => Self::RowNewBcast(n),
            0x150..=0x15f => Self::RowShare(n),
            0x160..=0x16f => Self::RowXmask(n),
            _ => return Err(DppError::UnusedCode(code)),
        };
        ctrl.check(target).map(|()| ctrl)
    }

    fn check_amount(self) -> Result<(), DppError> {
        let fits = match self {
            Self::RowShl(n) | Self::RowShr(n) | Self::RowRor(n) => (1..16).contains(&n),
            Self::RowNewBcast(n) | Self::RowShare(n) | Self::RowXmask(n) => n < 16,
            _ => true,
        };
        if fits { Ok(()) } else { Err(DppError::OutOfRange(self.to_string())) }
    }

    /// Fails if the amount is out of range or the target lacks the control.
    pub fn check(self, target: &Target) -> Result<(), DppError> {
        self.check_amount()?;
        let present = match self {
            Self::QuadPerm(_) | Self::RowShl(_) | Self::RowShr(_) | Self::RowRor(_) => true,
            Self::RowMirror | Self::RowHalfMirror => true,
            Self::WaveShl1 | Self::WaveRol1 | Self::WaveShr1 | Self::WaveRor1 => target.dpp_wave_controls,
            Self::RowBcast15 | Self::RowBcast31 | Self::RowNewBcast(_) => target.dpp_wave_controls,
            Self::RowShare(_) | Self::RowXmask(_) => target.dpp_row_controls,
        };
        require(present, self, target)
    }

    /// The lane that `lane` reads, or `None` if that is out of range.
    ///
    /// Descriptions of the hardware disagree on the rows that a row broadcast leaves without a source: mask them off.
    pub fn source_lane(self, lane: u32, wave: Wave) -> Option<u32> {
        let (row, at, lanes) = (lane & !15, lane & 15, wave.lanes());
        let in_row = |at: u32| (at < 16).then(|| row + at);
        match self {
            Self::QuadPerm(select) => Some(lane & !3 | u32::from(select) >> (2 * (lane & 3)) & 3),
            Self::RowShl(n) => in_row(at + u32::from(n)),
            Self::RowShr(n) => in_row(at.wrapping_sub(n.into())),
            Self::RowRor(n) => in_row(at.wrapping_sub(n.into()) & 15),
            Self::WaveShl1 => lane.checked_add(1).filter(|&next| next < lanes),
            Self::WaveRol1 => Some(lane.wrapping_add(1) % lanes),
            Self::WaveShr1 => lane.checked_sub(1),
            Self::WaveRor1 => Some(lane.wrapping_sub(1) % lanes),
            Self::RowMirror => Some(lane ^ 15),
            Self::RowHalfMirror => Some(lane ^ 7),
            Self::RowBcast15 => row.checked_sub(1),
            Self::RowBcast31 => (lane >= 32).then_some(31),
            Self::RowNewBcast(n) | Self::RowShare(n) => in_row(n.into()),
            Self::RowXmask(n) => in_row(at ^ u32::from(n)),
        }
    }
}

/// A control with its masks. The fields are those of the hardware's DPP16 word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp16 {
    /// The lane pattern.
    pub ctrl: DppCtrl,
    /// Bit `r` lets row `r` be written.
    pub row_mask: u8,
    /// Bit `b` lets lanes `4 * b` to `4 * b + 3` of each row be written.
    pub bank_mask: u8,
    /// A lane with no source reads zero. Without this, the lane is not written.
    pub bound_ctrl: bool,
    /// Lanes that EXEC has switched off still count as sources.
    pub fetch_inactive: bool,
}

impl Dpp16 {
    /// The control with all rows and banks on, and neither flag.
    pub const fn new(ctrl: DppCtrl) -> Self {
        Self { ctrl, row_mask: 0xf, bank_mask: 0xf, bound_ctrl: false, fetch_inactive: false }
    }

    /// Whether the masks let `lane` be written.
    pub const fn enables(self, lane: u32) -> bool {
        (self.row_mask >> (lane >> 4 & 3)) & (self.bank_mask >> (lane >> 2 & 3)) & 1 == 1
    }
}

/// Any pattern within each group of eight lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dpp8 {
    /// Eight selectors of three bits, as they lie in the instruction.
    selectors: [u8; 3],
    /// Lanes that EXEC has switched off still count as sources. Without this, they read as zero.
    pub fetch_inactive: bool,
}

impl Dpp8 {
    /// The pattern in which lane `i` of each eight reads `lanes[i]`, taken modulo 8.
    pub fn new(lanes: [u8; 8]) -> Self {
        let [low, middle, high, _] =
            lanes.iter().rev().fold(0, |bits, &lane| bits << 3 | u32::from(lane & 7)).to_le_bytes();
        Self { selectors: [low, middle, high], fetch_inactive: false }
    }

    /// The lane that each of the eight reads.
    pub fn lanes(self) -> [u8; 8] {
        std::array::from_fn(|lane| (self.bits() >> (3 * lane) & 7) as u8)
    }

    fn bits(self) -> u32 {
        let [low, middle, high] = self.selectors;
        u32::from_le_bytes([low, middle, high, 0])
    }
}

/// Either kind of DPP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dpp {
    /// A fixed pattern with masks.
    Dpp16(Dpp16),
    /// Any pattern within eight lanes.
    Dpp8(Dpp8),
}

impl From<DppCtrl> for Dpp {
    fn from(ctrl: DppCtrl) -> Self {
        Self::Dpp16(Dpp16::new(ctrl))
    }
}

impl Dpp {
    /// The value of an instruction's `src0` field that announces DPP16.
    pub const DPP16_MARKER: u8 = 0xfa;
    /// The value that announces DPP8.
    pub const DPP8_MARKER: u8 = 0xe9;
    /// The value that announces DPP8 with fetch-inactive.
    pub const DPP8_FI_MARKER: u8 = 0xea;

    /// The instruction's `src0` field, and its extra word with the register and the source modifiers left zero.
    pub fn encode(self) -> (u8, u32) {
        match self {
            Self::Dpp16(dpp) => {
                let flags = u32::from(dpp.fetch_inactive) << 18 | u32::from(dpp.bound_ctrl) << 19;
                let masks = u32::from(dpp.bank_mask) << 24 | u32::from(dpp.row_mask) << 28;
                (Self::DPP16_MARKER, u32::from(dpp.ctrl.encode()) << 8 | flags | masks)
            }
            Self::Dpp8(dpp) if dpp.fetch_inactive => (Self::DPP8_FI_MARKER, dpp.bits() << 8),
            Self::Dpp8(dpp) => (Self::DPP8_MARKER, dpp.bits() << 8),
        }
    }

    /// The inverse of [`encode`](Self::encode).
    pub fn decode(marker: u8, word: u32, target: &Target) -> Result<Self, DppError> {
        let dpp = match marker {
            Self::DPP16_MARKER => Self::Dpp16(Dpp16 {
                ctrl: DppCtrl::decode((word >> 8 & 0x1ff) as u16, target)?,
                row_mask: (word >> 28) as u8,
                bank_mask: (word >> 24 & 15) as u8,
                bound_ctrl: word >> 19 & 1 == 1,
                fetch_inactive: word >> 18 & 1 == 1,
            }),
            Self::DPP8_MARKER | Self::DPP8_FI_MARKER => {
                let [_, selectors @ ..] = word.to_le_bytes();
                Self::Dpp8(Dpp8 { selectors, fetch_inactive: marker == Self::DPP8_FI_MARKER })
            }
            _ => return Err(DppError::UnusedCode(marker.into())),
        };
        dpp.check(target).map(|()| dpp)
    }

    /// Fails if a field is out of range or the target lacks a feature.
    pub fn check(self, target: &Target) -> Result<(), DppError> {
        match self {
            Self::Dpp16(dpp) if dpp.row_mask | dpp.bank_mask > 15 => Err(DppError::OutOfRange(self.to_string())),
            Self::Dpp16(dpp) => {
                dpp.ctrl.check(target)?;
                require(!dpp.fetch_inactive || target.dpp_row_controls, "fi:1", target)
            }
            Self::Dpp8(_) => require(target.dpp_row_controls, "dpp8", target),
        }
    }

    /// The lane that `lane` reads, or `None` if that is out of range. The masks play no part.
    pub fn source_lane(self, lane: u32, wave: Wave) -> Option<u32> {
        match self {
            Self::Dpp16(dpp) => dpp.ctrl.source_lane(lane, wave),
            Self::Dpp8(dpp) => Some(lane & !7 | dpp.bits() >> (3 * (lane & 7)) & 7),
        }
    }

    /// Whether lanes that EXEC has switched off still count as sources.
    pub const fn fetch_inactive(self) -> bool {
        match self {
            Self::Dpp16(dpp) => dpp.fetch_inactive,
            Self::Dpp8(dpp) => dpp.fetch_inactive,
        }
    }
}
