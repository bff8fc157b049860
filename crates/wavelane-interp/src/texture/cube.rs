//! The faces of a cube.

use std::ops::Mul;

/// For each layer, the axis and the sign of its s, its t and its outward normal.
const FACES: [[(usize, i8); 3]; 6] = [
    [(2, -1), (1, -1), (0, 1)],
    [(2, 1), (1, -1), (0, -1)],
    [(0, 1), (2, 1), (1, 1)],
    [(0, 1), (2, -1), (1, -1)],
    [(0, 1), (1, -1), (2, 1)],
    [(0, -1), (1, -1), (2, -1)],
];

/// A vector along a face's s, t and normal.
fn on_face<T: Copy + From<i8> + Mul<Output = T>>(face: usize, vector: [T; 3]) -> [T; 3] {
    FACES[face].map(|(axis, sign)| vector[axis] * sign.into())
}

/// The face that a direction points at. Of equal components, z wins over y, and y over x.
pub(super) fn face(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// Where a direction meets its face, from 0 to 1.
pub(super) fn position(direction: [f32; 3]) -> [f32; 3] {
    let [s, t, normal] = on_face(face(direction), direction);
    [0.5 * s / normal + 0.5, 0.5 * t / normal + 0.5, 0.0]
}

/// How fast that place moves as the direction changes.
pub(super) fn gradient(direction: [f32; 3], change: [f64; 3]) -> [f64; 3] {
    let [[s, t, normal], [ds, dt, dnormal]] = [direction.map(f64::from), change].map(|it| on_face(face(direction), it));
    let slope = |value: f64, change: f64| 0.5 * (normal * change - value * dnormal) / (normal * normal);
    [slope(s, ds), slope(t, dt), 0.0]
}

/// The x, y and face of a texel that is on a face, or just beyond one of its edges.
pub(super) fn across_edge(face: usize, side: i64, texel: [i64; 2]) -> [i64; 3] {
    // In half texels from the cube's centre, the faces lie at `side`.
    let [s, t] = texel.map(|at| 2 * at + 1 - side);
    let Some(beyond) = [s, t].iter().position(|at| at.abs() > side) else { return [texel[0], texel[1], face as i64] };
    let mut point = [0; 3];
    for ((axis, sign), at) in FACES[face].into_iter().zip([s, t, side - 1]) {
        point[axis] = at * i64::from(sign);
    }
    let axis = FACES[face][beyond].0;
    let next = 2 * axis + usize::from(point[axis] < 0);
    let [s, t, _] = on_face(next, point);
    [(s + side - 1) / 2, (t + side - 1) / 2, next as i64]
}
