//! The manual's command that filters a picture.

use super::decoded;
use crate::common::{Folder, Run};
use crate::hip::{assert_nothing_leaked, on_gpu};
use crate::kernels::assert_has;

const SIZE: [u32; 2] = [128, 96];

fn examples() -> Folder {
    let folder = Folder::new();
    folder.write("examples/edges.wgsl", include_str!("../../../../../examples/edges.wgsl"));
    folder.write("examples/shapes.png", include_bytes!("../../../../../examples/shapes.png"));
    folder
}

fn command() -> Vec<&'static str> {
    let manual = include_str!("../../../../../docs/commands.md");
    let command = manual[manual.find("run examples/edges.wgsl").unwrap()..].split_once("\n\n").unwrap().0;
    command.split_whitespace().filter(|&word| word != "\\").collect()
}

/// Compares the result with Sobel's two 3 x 3 kernels, applied here.
#[track_caller]
fn assert_has_edges(folder: &Folder) {
    let ((_, _, _, picture), (size, _, _, edges)) =
        (decoded(folder, "examples/shapes.png"), decoded(folder, "edges.png"));
    assert_eq!(size, SIZE);
    let [width, height] = SIZE.map(|side| side as i32);
    for (at, &value) in (0..).zip(&edges) {
        let (x, y, channel) = (at / 4 % width, at / 4 / width, at % 4);
        let near = |dx: i32, dy: i32| {
            let pixel = (y + dy).clamp(0, height - 1) * width + (x + dx).clamp(0, width - 1);
            f32::from(picture[(3 * pixel + channel.min(2)) as usize])
        };
        let weights = [(-1, 0.25), (0, 0.5), (1, 0.25)];
        let across: f32 = weights.iter().map(|&(dy, weight)| weight * (near(1, dy) - near(-1, dy))).sum();
        let down: f32 = weights.iter().map(|&(dx, weight)| weight * (near(dx, 1) - near(dx, -1))).sum();
        let expected = if channel == 3 { 255.0 } else { across.hypot(down).min(255.0) };
        assert!((f32::from(value) - expected).abs() <= 1.5, "({x}, {y}) has {value}, not {expected}");
    }
}

#[test]
fn the_example_finds_edges() {
    let folder = examples();
    assert_has(
        &folder.run(&command()).output(),
        &["binding 0.2: 2D image of 128x96 r8g8b8a8_unorm", "emulated 384 waves"],
    );
    assert_has_edges(&folder);
}

#[test]
fn the_interpreter_finds_them_too() {
    let folder = examples();
    folder.run(&[command(), vec!["--on", "interpreter"]].concat()).output();
    assert_has_edges(&folder);
}

#[test]
fn hip_finds_them_too() {
    let folder = examples();
    Run::of(&mut on_gpu(&folder, "gfx1201", &[command(), vec!["--on", "hip"]].concat())).output();
    assert_has_edges(&folder);
    assert_nothing_leaked(&folder);
}

#[test]
fn the_example_compiles_for_each_generation() {
    let folder = examples();
    for target in ["gfx1030", "gfx1100", "gfx1201"] {
        let listing = folder.run(&["compile", "examples/edges.wgsl", "--target", target, "--emit", "asm", "-o", "-"]);
        assert_has(&listing.output(), &["image_sample", "image_store"]);
    }
    assert_has(&folder.run(&["stats", "examples"]).output(), &["edges.wgsl"]);
}
