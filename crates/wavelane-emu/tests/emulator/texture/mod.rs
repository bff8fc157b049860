//! The texture unit, on descriptors and layouts from `wavelane-image`.

mod accesses;
mod samples;
mod traps;

use wavelane_emu::{CodeObject, Error, Launch, Profile};
use wavelane_image::{Format, Image, ImageView, Layout, Sampler, Shape};
use wavelane_isa::Operand::{self, Const, Sgpr, Vgpr};
use wavelane_isa::{Dim, Flags, ImageShape, Inst, Modifiers, Op};
use wavelane_memory::{AddressSpace, Region, View};

use crate::harness::{BUFFER, ID, Machine, OFFSET, RESULT, bytes_of, inst, view_of, words_of};

const IMAGE_ADDRESS: u64 = 0x1234_5678_9a00;
const RESOURCE: u8 = 16;
const SAMPLER: u8 = 24;
/// The first VGPR of the address. The data and the result lie from `RESULT` on.
const ADDRESS: u8 = 8;
const LANES: usize = 32;

fn machines() -> [Machine; 3] {
    ["gfx1030", "gfx1100", "gfx1201"].map(|name| Machine::new(name, LANES as u32))
}

fn image(shape: Shape, format: Format, extent: [u32; 3], layers: u32, levels: u32) -> Image {
    let mut image = Image::new(shape, format, extent);
    (image.layers, image.levels) = (layers, levels);
    image
}

/// An image in memory, with its descriptor and that of a sampler.
struct Scene {
    machine: Machine,
    layout: Layout,
    memory: View,
    resource: Vec<u32>,
    sampler: [u32; 4],
    groups: u32,
}

impl Scene {
    fn new(machine: Machine, view: &ImageView, packed: &[u8]) -> Self {
        let unit = machine.target.texture_unit.unwrap();
        let layout = Layout::new(&view.image, unit);
        let (memory, mut rest) = (View::zeroed(layout.bytes() as usize).unwrap(), packed);
        layout.rows().for_each(|row| memory.write(row.start, rest.split_off(..row.len()).unwrap()));
        let resource = unit.describe_image(view, IMAGE_ADDRESS, false).unwrap();
        Self { machine, layout, memory, resource, sampler: unit.describe_sampler(&Sampler::default()), groups: 1 }
    }

    /// An image of one float a texel, which is `1000 * level + 100 * slice + 10 * y + x`.
    fn numbered(machine: Machine, view: &ImageView) -> Self {
        let (image, mut numbers) = (view.image, Vec::new());
        for level in 0..image.levels {
            let [width, height, depth] = image.level_extent(level);
            for (slice, y) in (0..depth * image.layers).flat_map(|slice| (0..height).map(move |y| (slice, y))) {
                numbers.extend((0..width).map(|x| ((1000 * level + 100 * slice + 10 * y + x) as f32).to_bits()));
            }
        }
        Self::new(machine, view, &bytes_of(numbers))
    }

    fn sampled(mut self, adjust: impl FnOnce(&mut Sampler)) -> Self {
        let mut sampler = Sampler::default();
        adjust(&mut sampler);
        self.sampler = self.machine.target.texture_unit.unwrap().describe_sampler(&sampler);
        self
    }

    fn packed(&self) -> Vec<u8> {
        let bytes = self.memory.to_vec();
        self.layout.rows().flat_map(|row| bytes[row].to_vec()).collect()
    }

    fn wait(&self) -> Vec<Inst> {
        let samples = self.machine.target.counters.sample.map(|_| Inst::immediate(Op::SWaitSamplecnt, 0));
        self.machine.wait(0, 0).into_iter().chain(samples).collect()
    }

    /// Runs `body` with each lane's data and address, and gives its four registers from `RESULT` on. The lanes after the
    /// last repeat it, and are off during `body`.
    fn launch(&self, body: &[Inst], lanes: &[([u32; 4], Vec<u32>)]) -> Result<(Vec<[u32; 4]>, Profile), Error> {
        let descriptors = (RESOURCE..).zip(&self.resource).chain((SAMPLER..).zip(&self.sampler));
        let mut code: Vec<_> = descriptors.map(|(sgpr, &word)| inst(Op::SMovB32, Sgpr(sgpr), &[Const(word)])).collect();
        let at = |word: usize| Modifiers::offset((4 * LANES * word) as i32);
        let vgprs = (1..5).chain(ADDRESS..).take(4 + lanes[0].1.len()).map(Vgpr).enumerate();
        let load = |(word, vgpr)| inst(Op::GlobalLoadB32, vgpr, &[OFFSET, Operand::None, BUFFER]).with(at(word));
        code.extend(vgprs.clone().map(load).chain(self.wait()));
        code.extend(self.machine.set_exec((1 << lanes.len()) - 1));
        code.extend([&[inst(Op::VMovB32, Vgpr(30), &[ID])], body, &self.wait()].concat());
        let store = |(word, vgpr)| Inst::new(Op::GlobalStoreB32, &[], &[OFFSET, vgpr, BUFFER]).with(at(word));
        code.extend(vgprs.clone().take(4).map(store));

        let word_of = |word: usize, lane: usize| {
            let (data, address) = &lanes[lane.min(lanes.len() - 1)];
            data.get(word).copied().unwrap_or_else(|| address[word - 4])
        };
        let buffer = view_of(vgprs.flat_map(|(word, _)| (0..LANES).map(move |lane| word_of(word, lane))));
        let mut memory = AddressSpace::default();
        let kernarg = memory.allocate("the buffer", buffer.clone()).unwrap().to_le_bytes();
        memory.map(Region { name: "the image".into(), address: IMAGE_ADDRESS, view: self.memory.clone() }).unwrap();
        let mut launch = Launch::new([self.groups, 1, 1], [LANES as u32, 1, 1], &kernarg);
        (launch.threads, launch.estimate) = (4, true);
        let object = CodeObject::parse(&self.machine.kernel(&code).code_object())?;
        let profile = object.kernels()[0].launch(&launch, &memory)?;
        let words = words_of(&buffer.to_vec());
        Ok(((0..lanes.len()).map(|lane| [0, 1, 2, 3].map(|word| words[LANES * word + lane])).collect(), profile))
    }

    /// The first result of each lane, for addresses that are all floats.
    #[track_caller]
    fn floats<const N: usize>(&self, op: Op, dim: Dim, addresses: &[[f32; N]]) -> Vec<f32> {
        let addresses: Vec<_> = addresses.iter().map(|address| address.map(f32::to_bits)).collect();
        self.read(access(op, dim, 1), &addresses).iter().map(|texel| f32::from_bits(texel[0])).collect()
    }

    #[track_caller]
    fn read<const N: usize>(&self, inst: Inst, addresses: &[[u32; N]]) -> Vec<[u32; 4]> {
        let lanes: Vec<_> = addresses.iter().map(|address| ([0; 4], address.to_vec())).collect();
        self.launch(&[inst], &lanes).unwrap().0
    }
}

/// An instruction on the scene's registers. That for a texel buffer ignores `dim` and `dmask`.
fn access(op: Op, dim: Dim, dmask: u8) -> Inst {
    let result = if op.is(Flags::STORE) { Operand::None } else { RESULT };
    let second = match op.is(Flags::LOAD) {
        true if op.is(Flags::SAMPLER) => Sgpr(SAMPLER),
        true => Operand::None,
        false => RESULT,
    };
    let access = inst(op, result, &[Vgpr(ADDRESS), second, Sgpr(RESOURCE)]);
    let is_image = op.format() == wavelane_isa::Format::Image;
    if is_image { access.with(Modifiers::image(ImageShape { dim, dmask, split: 0 })) } else { access }
}
