//! What is drawn: each kind of gradient, nested clips, strokes, a blend layer, and an image that is filtered.

use std::f32::consts::TAU;

use vello::Scene;
use vello::kurbo::{Affine, BezPath, Circle, Join, Point, Rect, Stroke, Vec2};
use vello::peniko::color::palette::css;
use vello::peniko::{Extend, Fill, Gradient, ImageAlphaType, ImageBrush, ImageData, ImageFormat, ImageQuality, Mix};

/// The width and the height. A row of it is a multiple of 256 bytes, as a copy to a buffer needs.
pub const SIDE: u32 = 192;

const STILL: Affine = Affine::IDENTITY;

fn star(centre: Point, radius: f64) -> BezPath {
    let tip = |index: u32| centre + Vec2::from_angle(f64::from(index) * 0.4 * f64::from(TAU) - 1.4) * radius;
    let mut path = BezPath::new();
    path.move_to(tip(0));
    (1..5).for_each(|index| path.line_to(tip(index)));
    path.close_path();
    path
}

fn chequers() -> ImageBrush {
    let (width, height) = (12, 10);
    let texel = |at: u32| {
        let (x, y) = ((at % width) as u8, (at / width) as u8);
        if (x / 2 + y / 2) % 2 == 0 { [250, 240, 20 * x, 255] } else { [20 * x, 25 * y, 160, 255 - 8 * y] }
    };
    let data = (0..width * height).flat_map(texel).collect::<Vec<_>>().into();
    let image = ImageData { data, format: ImageFormat::Rgba8, alpha_type: ImageAlphaType::Alpha, width, height };
    ImageBrush::new(image).with_quality(ImageQuality::Medium)
}

fn gradients(scene: &mut Scene) {
    let linear = Gradient::new_linear((0.0, 0.0), (192.0, 150.0)).with_stops([css::NAVY, css::TEAL, css::WHEAT]);
    scene.fill(Fill::NonZero, STILL, &linear, None, &Rect::new(4.5, 4.5, 187.5, 187.5).to_rounded_rect(14.0));
    let radial = Gradient::new_two_point_radial((42.0, 40.0), 3.0, (48.0, 48.0), 22.0).with_extend(Extend::Reflect);
    let radial = radial.with_stops([css::WHITE, css::ORANGE, css::CRIMSON]);
    scene.fill(Fill::NonZero, STILL, &radial, None, &Circle::new((48.0, 48.0), 36.0));
    let sweep = Gradient::new_sweep((144.3, 48.2), 0.0, TAU).with_stops([css::RED, css::LIME, css::BLUE, css::RED]);
    scene.fill(Fill::NonZero, STILL, &sweep, None, &Circle::new((144.0, 48.0), 36.0));
}

fn clipped_image(scene: &mut Scene) {
    scene.push_clip_layer(Fill::NonZero, STILL, &star(Point::new(52.0, 138.0), 52.0));
    scene.push_clip_layer(Fill::NonZero, STILL, &Circle::new((52.0, 138.0), 40.0));
    let (tiled, turned) = (chequers().with_extend(Extend::Repeat), Affine::rotate(-0.5).then_scale(3.3));
    scene.fill(Fill::NonZero, STILL, &tiled, Some(turned), &Rect::new(0.0, 86.0, 104.0, 192.0));
    scene.pop_layer();
    scene.pop_layer();
}

fn upright() -> Scene {
    let mut scene = Scene::new();
    gradients(&mut scene);
    clipped_image(&mut scene);
    scene.draw_image(&chequers(), Affine::rotate(0.3).then_scale(5.1).then_translate(Vec2::new(122.0, 104.0)));

    scene.push_layer(Fill::NonZero, Mix::Multiply, 0.8, STILL, &Rect::new(60.0, 60.0, 140.0, 130.0));
    scene.fill(Fill::NonZero, STILL, css::HOT_PINK, None, &Circle::new((98.0, 92.0), 36.0));
    scene.pop_layer();

    let mut wave = BezPath::new();
    wave.move_to((12.0, 96.0));
    wave.curve_to((70.0, 40.0), (110.0, 150.0), (180.0, 92.0));
    scene.stroke(&Stroke::new(4.0).with_dashes(0.0, [14.0, 8.0]), STILL, css::WHITE, None, &wave);
    let outline = star(Point::new(104.0, 166.0), 17.0);
    scene.stroke(&Stroke::new(1.5).with_join(Join::Miter), STILL, css::BLACK, None, &outline);
    scene
}

/// It is turned a little. An upright circle has chords at exactly 45°, which lie on a boundary in Vello's table of
/// sample masks, so the last bit of a float would decide whether a sample is covered.
pub fn scene() -> Scene {
    let mut scene = Scene::new();
    scene.append(&upright(), Some(Affine::rotate_about(0.03, (96.0, 96.0))));
    scene
}
