//! The texture unit: loads, stores, atomics and samples through the descriptor of an image or a texel buffer.
//!
//! It is a second opinion on `wavelane-image`, with which it shares only the conversion of a texel's bits. The
//! descriptors follow AMD's RDNA3 manual and Mesa's lists of registers, and the addresses follow AMD's address library.

pub(super) mod cube;
mod descriptor;
mod filter;
mod format;
mod port;
mod request;
mod sampler;
mod surface;

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::fence;

use wavelane_isa::{
    Address, Decoded, Dim, Flags, Format, Generation, ImageShape, Lod, Op, Operand, Sampling, Target, Wave,
};

use super::atomic::{self, Combine};
use super::{Global, vgpr};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::estimate::Footprint;
use crate::lanes::{first_lane, lanes_of};
use crate::registers::{Registers, Vgpr};
use descriptor::Words;
use filter::Filter;
use port::Port;
use request::Operands;
use sampler::Sampler;
use surface::Surface;

/// Four floats or integers.
type Texel = [u32; 4];

/// One instruction.
pub(crate) struct TextureAccess {
    kind: Kind,
    /// `None` for a texel buffer.
    dim: Option<Dim>,
    /// The components in its result or its data.
    dmask: u8,
    address: Address,
    /// The first SGPR of the descriptor.
    resource: u8,
    /// The first VGPR of each.
    result: Option<usize>,
    data: usize,
    /// It reads past the caches, so a wave may be polling with it.
    is_coherent: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Load,
    Store,
    Atomic(Combine),
    /// These have the first SGPR of the sampler.
    Sample(Sampling, u8),
    QueryLod(u8),
}

/// What an instruction gives each lane, kept aside since the result may overwrite the address.
struct Results {
    texels: [Texel; 64],
    undefined: u64,
}

fn sgpr(operand: Operand) -> Option<u8> {
    if let Operand::Sgpr(number) = operand { Some(number) } else { None }
}

fn components(dmask: u8) -> impl Iterator<Item = usize> {
    lanes_of(dmask.into())
}

/// The registers of an image's address that matter. ACO leaves garbage for the layer when it asks for a level of detail.
pub(crate) fn used_address(decoded: &Decoded) -> Address {
    let (address, dim) = (decoded.address(), decoded.inst.mods.image_shape().dim);
    let ignores_layer = decoded.inst.op == Op::ImageGetLod && dim != Dim::Cube;
    if ignores_layer { address.iter().copied().take(dim.axes().into()).collect() } else { address }
}

impl TextureAccess {
    pub fn new(decoded: &Decoded, wave: Wave) -> Option<Self> {
        let (inst, op) = (&decoded.inst, decoded.inst.op);
        let kind = match (op.sampling(), op.name().split_once("_atomic_")) {
            _ if op == Op::ImageGetLod => Kind::QueryLod(sgpr(inst.srcs[1])?),
            (Some(sampling), _) => Kind::Sample(sampling, sgpr(inst.srcs[1])?),
            (_, Some((_, name @ ("smin" | "smax")))) => Kind::Atomic(atomic::combine(&name[1..], "i32")?),
            (_, Some((_, name))) => Kind::Atomic(atomic::combine(name.trim_start_matches('u'), "u32")?),
            _ if op.is(Flags::STORE) => Kind::Store,
            _ => Kind::Load,
        };
        let (dim, dmask, address) = if op.format() == Format::Image {
            let ImageShape { dim, dmask, .. } = inst.mods.image_shape();
            (Some(dim), dmask, used_address(decoded))
        } else {
            let dwords = inst.def_dwords(0, wave).max(inst.src_dwords(1, wave));
            (None, (1 << dwords) - 1, Address::from_iter([vgpr(inst.srcs[0])? as u8]))
        };
        let (result, data) = (vgpr(inst.defs[0]), vgpr(inst.srcs[1]).unwrap_or(0));
        let (resource, is_coherent) = (sgpr(inst.srcs[2])?, inst.mods.cache.0 != 0);
        Some(Self { kind, dim, dmask, address, resource, result, data, is_coherent })
    }

    /// Gives what the access would cost, if `is_timed` and any lane made it.
    #[inline(never)]
    pub fn execute(
        &self,
        registers: &mut Registers,
        global: &mut Global,
        target: &Target,
        bugs: &mut Bugs,
        is_timed: bool,
    ) -> Outcome<Option<Footprint>> {
        let exec = registers.exec();
        if exec == 0 {
            return Ok(None);
        }
        for &word in self.address.iter() {
            bugs.undefined_in(registers.vgprs[usize::from(word)].undefined() & exec, "the address is undefined")?;
        }
        let mut results = Results { texels: [[0; 4]; 64], undefined: 0 };
        let footprint = match self.access(registers, global, target, bugs, is_timed, &mut results) {
            Err(trap) if trap.cause == Cause::UnfitImage => {
                bugs.report(trap.cause, trap.lane.map(|lane| lane as usize), || trap.message)?;
                None
            }
            outcome => outcome?,
        };
        self.write(&results, registers);
        Ok(footprint)
    }

    fn access(
        &self,
        registers: &Registers,
        global: &mut Global,
        target: &Target,
        bugs: &mut Bugs,
        is_timed: bool,
        results: &mut Results,
    ) -> Outcome<Option<Footprint>> {
        let generation = target.generation;
        let surface = match self.dim {
            Some(dim) => Surface::of_image(Words::read(self.resource, registers, bugs)?, dim, generation)?,
            None => Surface::of_buffer(Words::read(self.resource, registers, bugs)?, generation)?,
        };
        let Some(surface) = &surface else { return Ok(None) };
        let mut port = Port::new(global, bugs, surface.format.packing, is_timed);
        match self.kind {
            Kind::Load => self.load(surface, registers, &mut port, results)?,
            Kind::Store => self.store(surface, registers, &mut port, generation)?,
            Kind::Atomic(combine) => self.update(combine, surface, registers, &mut port, results)?,
            Kind::Sample(_, first) | Kind::QueryLod(first) => {
                let sampler = Sampler::new(Words::read(first, registers, port.bugs)?, generation)?;
                self.sample(Filter { surface, sampler: &sampler, port: &mut port }, registers, results)?;
            }
        }
        if self.result.is_some() && (self.is_coherent || matches!(self.kind, Kind::Atomic(_))) {
            fence(Acquire);
            let lane = first_lane(registers.exec());
            port.note_poll(self.locate(surface, &registers.vgprs, lane).unwrap_or(0), results.texels[lane][0]);
        }
        Ok(port.footprint(target))
    }

    fn write(&self, results: &Results, registers: &mut Registers) {
        let (Some(first), exec) = (self.result, registers.exec()) else { return };
        let written = match self.kind {
            Kind::Sample(sampling, _) if sampling.gather => 0b1111,
            Kind::Atomic(_) => 1,
            _ => self.dmask,
        };
        for (vgpr, component) in registers.vgprs[first..].iter_mut().zip(components(written)) {
            lanes_of(exec).for_each(|lane| vgpr.lanes[lane] = results.texels[lane][component]);
            vgpr.set_poison(exec, [results.undefined; 2]);
        }
    }

    /// The address of a lane's texel, unless its integer coordinates lie outside the view.
    fn locate(&self, surface: &Surface, vgprs: &[Vgpr], lane: usize) -> Option<u64> {
        let word = |at: u8| self.address.get(usize::from(at)).map_or(0, |&word| vgprs[usize::from(word)].lanes[lane]);
        let dim = self.dim.unwrap_or(Dim::D1);
        let y = if dim.axes() > 1 { word(1) } else { 0 };
        let slice = if matches!(dim, Dim::D1 | Dim::D2) { 0 } else { word(dim.coordinates() - 1) };
        surface.locate(word(dim.coordinates()), [word(0), y, slice])
    }

    fn load(&self, surface: &Surface, registers: &Registers, port: &mut Port, results: &mut Results) -> Outcome {
        for lane in lanes_of(registers.exec()) {
            let address = self.locate(surface, &registers.vgprs, lane);
            let channels = address.map_or(Ok([0; 4]), |address| port.load(lane, address))?;
            results.texels[lane] = surface.format.select(channels);
        }
        Ok(())
    }

    fn store(&self, surface: &Surface, registers: &Registers, port: &mut Port, generation: Generation) -> Outcome {
        // A component that the instruction leaves out is zero, but on gfx12 a copy of the first that it has.
        let data = &registers.vgprs[self.data..];
        let mut given = [data.first().filter(|_| generation == Generation::Gfx12); 4];
        components(self.dmask).zip(data).for_each(|(component, vgpr)| given[component] = Some(vgpr));
        let channels = surface.format.sources().map(|component| given[component?]);
        let undefined = channels.iter().flatten().fold(0, |lanes, vgpr| lanes | vgpr.undefined());
        fence(Release);
        for lane in lanes_of(registers.exec()) {
            if let Some(address) = self.locate(surface, &registers.vgprs, lane) {
                let texel = channels.map(|vgpr| vgpr.map_or(0, |vgpr| vgpr.lanes[lane]));
                port.store(lane, address, texel, undefined >> lane & 1 == 1)?;
            }
        }
        Ok(())
    }

    fn update(
        &self,
        combine: Combine,
        surface: &Surface,
        registers: &Registers,
        port: &mut Port,
        results: &mut Results,
    ) -> Outcome {
        if surface.format.packing.bytes() != 4 {
            return Cause::UnfitImage.trap("an atomic needs a format with texels of 32 bits");
        }
        let operands = &registers.vgprs[self.data..][..self.dmask.count_ones() as usize];
        let undefined = operands.iter().fold(0, |lanes, vgpr| lanes | vgpr.undefined());
        fence(Release);
        for lane in lanes_of(registers.exec()) {
            if let Some(address) = self.locate(surface, &registers.vgprs, lane) {
                let [data, expected] = [0, 1].map(|at| operands.get(at).map_or(0, |vgpr| vgpr.lanes[lane].into()));
                let change = |old: u32| combine(old.into(), data, expected) as u32;
                results.texels[lane][0] = port.update(lane, address, change, undefined >> lane & 1 == 1)?;
            }
        }
        Ok(())
    }

    fn sample(&self, mut filter: Filter, registers: &Registers, results: &mut Results) -> Outcome {
        let (dim, is_cube) = (self.dim.unwrap_or(Dim::D1), filter.surface.is_cube);
        let sampling = match self.kind {
            Kind::Sample(..) if is_cube != (dim == Dim::Cube) => {
                return Cause::UnfitImage.trap("the instruction or the descriptor is for a cube, but not both");
            }
            Kind::Sample(sampling, _) if sampling.gather && dim.axes() != 2 => {
                return Cause::IllegalInstruction.trap("a gather needs an image of two dimensions");
            }
            Kind::Sample(sampling, _) => sampling,
            _ => Sampling::new(Lod::Implicit),
        };
        let operands = Operands::new(sampling, dim, &self.address, &registers.vgprs);
        results.undefined = operands.undefined_gradients();
        for lane in lanes_of(registers.exec()) {
            let request = operands.of(lane);
            results.texels[lane] = match self.kind {
                Kind::QueryLod(_) => filter.query_lod(&request),
                _ if sampling.gather => filter.gather(&request, self.dmask.trailing_zeros() as usize)?,
                _ => filter.sample(&request)?,
            };
        }
        Ok(())
    }
}
