//! Each fault, beside the nearest code that must not raise it.

use wavelane_emu::{Cause, Error};
use wavelane_image::{Filter, Format, Image, Shape};
use wavelane_isa::Operand::{self, Const, Sgpr, Vgpr};
use wavelane_isa::{Dim, ImageShape, Inst, Modifiers, Op};

use super::{ADDRESS, IMAGE_ADDRESS, Scene, access, machines};
use crate::harness::{BUFFER, Machine, OFFSET, RESULT, inst};

const UNWRITTEN: Operand = Vgpr(24);

fn scene(machine: Machine) -> Scene {
    Scene::numbered(machine, &Image::new(Shape::D2, Format::R32Float, [4, 4, 1]).into())
}

/// The cause and the message, with one lane on and an address of zeros.
fn fault(scene: &Scene, body: &[Inst]) -> Option<(Cause, String)> {
    match scene.launch(body, &[([0; 4], vec![0; 6])]) {
        Ok(_) => None,
        Err(Error::Fault(fault)) => Some((fault.cause, fault.message)),
        Err(error) => panic!("{error}"),
    }
}

fn cause(scene: &Scene, body: &[Inst]) -> Option<Cause> {
    fault(scene, body).map(|(cause, _)| cause)
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    // The words of the sampler follow those of the image.
    let cases = [
        (3, 27 << 20, "tiled"),
        (3, 6 << 28, "multisampled"),
        (3, 8 << 28, "not that of an image"),
        (3, 2 << 28, "six square faces"),
        (4, 63, "pitch"),
        (6, 1 << 21, "compressed"),
        (8, 1 << 9, "anisotropic"),
        (8, 7, "address mode 5"),
        (11, 3 << 30, "custom border"),
    ];
    for (machine, (word, flipped, name)) in machines().into_iter().flat_map(|it| cases.map(|case| (it, case))) {
        let mut scene = scene(machine);
        *scene.resource.iter_mut().chain(&mut scene.sampler).nth(word).unwrap() ^= flipped;
        let (cause, message) = fault(&scene, &[access(Op::ImageSampleLz, Dim::D2, 1)]).unwrap();
        assert!(cause == Cause::IllegalInstruction && message.contains(name), "{machine}: {name}: {message}");
    }
}

#[test]
fn an_image_that_does_not_suit_its_instruction_is_the_programs_fault() {
    let scene = Scene::new(machines()[1], &Image::new(Shape::D1, Format::R8Uint, [2, 1, 1]).into(), &[1, 2]);
    let sample = [access(Op::ImageSampleLz, Dim::D1, 1)];
    assert_eq!(cause(&scene, &sample), None);
    assert_eq!(cause(&scene, &[access(Op::ImageLoad, Dim::D2, 1)]), Some(Cause::UnfitImage));
    assert_eq!(cause(&scene, &[access(Op::ImageAtomicAdd, Dim::D1, 1)]), Some(Cause::UnfitImage));
    assert_eq!(cause(&scene.sampled(|it| it.mag_filter = Filter::Linear), &sample), Some(Cause::UnfitImage));
}

#[test]
fn any_descriptor_ends_or_fails_cleanly() {
    let (mut random, mut ended) = (fastrand::Rng::with_seed(1), 0);
    let ops = [
        Op::ImageLoadMip,
        Op::ImageStoreMip,
        Op::ImageAtomicAdd,
        Op::ImageSampleCDClO,
        Op::ImageSampleB,
        Op::ImageGather4LzO,
    ];
    for round in 0..600 {
        let shape = [Shape::D2, Shape::Cube][round / 3 % 2];
        let mut scene = Scene::numbered(machines()[round % 3], &Image::new(shape, Format::R32Float, [2, 2, 1]).into());
        for _ in 0..3 {
            *scene.resource.iter_mut().chain(&mut scene.sampler).nth(random.usize(1..12)).unwrap() ^=
                1 << random.u32(..32);
        }
        let extremes = [0, 1, u32::MAX, 0x3fc0_0000, 0x7f80_0000, 0xff7f_ffff];
        let lanes = [(); 4].map(|()| ([0; 4], (0..10).map(|_| extremes[random.usize(..6)]).collect()));
        let access = access(ops[random.usize(..6)], if shape == Shape::Cube { Dim::Cube } else { Dim::D2 }, 1);
        ended += usize::from(scene.launch(&[access], &lanes).is_ok());
    }
    assert!((100..550).contains(&ended), "{ended} ran to their end");
}

#[test]
fn a_descriptor_must_not_claim_more_than_its_memory() {
    let mut scene = scene(machines()[0]);
    scene.resource[0] += 4;
    assert_eq!(cause(&scene, &[access(Op::ImageLoad, Dim::D2, 1)]), Some(Cause::OutOfRange));
}

#[test]
fn undefined_values_fault_where_they_show() {
    let (scene, spoil) = (scene(machines()[1]), |vgpr| inst(Op::VMovB32, vgpr, &[UNWRITTEN]));
    let [load, store] = [Op::ImageLoad, Op::ImageStore].map(|op| access(op, Dim::D2, 3));
    assert_eq!(cause(&scene, &[spoil(Vgpr(ADDRESS + 1)), load]), Some(Cause::Undefined));
    let clear = |vgpr| inst(Op::VMovB32, vgpr, &[Const(0)]);
    assert_eq!(cause(&scene, &[spoil(RESULT), store, clear(RESULT)]), Some(Cause::Undefined));
    // The format has no second channel.
    assert_eq!(cause(&scene, &[spoil(Vgpr(2)), store, clear(Vgpr(2))]), None);
    // A neighbour that is off has no coordinates.
    for (op, expected) in [(Op::ImageSample, Some(Cause::Undefined)), (Op::ImageSampleLz, None)] {
        let mut sample = access(op, Dim::D2, 1);
        sample.srcs[0] = Vgpr(20);
        assert_eq!(cause(&scene, &[clear(Vgpr(20)), clear(Vgpr(21)), sample]), expected);
    }
}

#[test]
fn a_scalar_load_must_not_read_what_an_image_store_wrote() {
    let scene = scene(machines()[1]);
    let point = [(40, IMAGE_ADDRESS), (41, IMAGE_ADDRESS >> 32)]
        .map(|(to, bits)| inst(Op::SMovB32, Sgpr(to), &[Const(bits as u32)]));
    for (offset, expected) in [(0, Some(Cause::StaleScalarLoad)), (4, None)] {
        let read = inst(Op::SLoadB32, Sgpr(42), &[Sgpr(40)]).with(Modifiers::offset(offset));
        assert_eq!(cause(&scene, &[point[0], point[1], access(Op::ImageStore, Dim::D2, 1), read]), expected);
    }
}

#[test]
fn samples_and_loads_write_their_registers_out_of_order() {
    let [plain, biased, load] = [Op::ImageSampleLz, Op::ImageSampleB, Op::ImageLoad].map(|op| access(op, Dim::D2, 1));
    let global = inst(Op::GlobalLoadB32, RESULT, &[OFFSET, Operand::None, BUFFER]);
    // Whether the second may overwrite the first's result with no wait, on RDNA2, 3, 3.5 and 4.
    let cases = [
        ([load, global], [true, true, true, false]),
        ([biased, biased], [true, true, true, false]),
        ([plain, plain], [true, true, false, false]),
        ([biased, load], [false; 4]),
        ([global, biased], [false; 4]),
    ];
    for (body, allowed) in cases {
        for (name, allowed) in ["gfx1030", "gfx1100", "gfx1151", "gfx1201"].into_iter().zip(allowed) {
            let expected = (!allowed).then_some(Cause::MissingWait);
            assert_eq!(cause(&scene(Machine::new(name, 32)), &body), expected, "{name}: {:?}", body.map(|it| it.op));
        }
    }
}

#[test]
fn rdna4_counts_samples_apart() {
    let (scene, read) = (scene(machines()[2]), inst(Op::VMovB32, Vgpr(2), &[RESULT]));
    for (op, counter, other) in [
        (Op::ImageSampleLz, Op::SWaitSamplecnt, Op::SWaitLoadcnt),
        (Op::ImageLoad, Op::SWaitLoadcnt, Op::SWaitSamplecnt),
    ] {
        let after = |wait, left| cause(&scene, &[access(op, Dim::D2, 1), Inst::immediate(wait, left), read]);
        assert_eq!(
            [after(counter, 0), after(counter, 1), after(other, 0)],
            [None, Some(Cause::MissingWait), Some(Cause::MissingWait)]
        );
    }
}

#[test]
fn a_long_address_must_not_follow_a_write_of_exec_on_rdna2() {
    let split = |op: Op| {
        let mut sample = access(op, Dim::D2, 1).with(Modifiers::image(ImageShape { dim: Dim::D2, dmask: 1, split: 1 }));
        sample.srcs[3] = Vgpr(ADDRESS);
        sample
    };
    let ([rdna2, rdna3, _], long) = (machines().map(scene), split(Op::ImageSampleD));
    let (write, pause) = (rdna2.machine.set_exec(1)[0], Inst::immediate(Op::SNop, 0));
    assert_eq!(cause(&rdna2, &[write, long]), Some(Cause::Hazard));
    assert_eq!(cause(&rdna2, &[write, pause, long]), None);
    assert_eq!(cause(&rdna2, &[write, split(Op::ImageSampleL)]), None);
    assert_eq!(cause(&rdna3, &[write, long]), None);
}
