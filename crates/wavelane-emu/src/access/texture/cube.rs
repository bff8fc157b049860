//! Between directions and the faces of a cube, which are +X, -X, +Y, -Y, +Z and -Z.

/// A direction as a face sees it.
#[derive(Clone, Copy)]
pub(crate) struct OnFace {
    pub face: u32,
    pub s: f32,
    pub t: f32,
    /// The component along the face's axis, with its sign.
    pub major: f32,
}

impl OnFace {
    /// On the face that the direction points at. Z wins a tie, and then Y.
    #[inline(always)]
    pub fn of([x, y, z]: [f32; 3]) -> Self {
        let (axis, major) = match () {
            _ if z.abs() >= x.abs() && z.abs() >= y.abs() => (2, z),
            _ if y.abs() >= x.abs() => (1, y),
            _ => (0, x),
        };
        Self::seen_from(2 * axis + u32::from(major < 0.0), [x, y, z])
    }

    #[inline(always)]
    pub(super) fn seen_from(face: u32, [x, y, z]: [f32; 3]) -> Self {
        let (s, t, major) = match face {
            0 => (-z, -y, x),
            1 => (z, -y, x),
            2 => (x, z, y),
            3 => (x, -z, y),
            4 => (x, -y, z),
            _ => (-x, -y, z),
        };
        Self { face, s, t, major }
    }
}

/// The direction to a point of a face that lies `distance` from the centre.
pub(super) fn direction(face: u32, [s, t]: [f32; 2], distance: f32) -> [f32; 3] {
    match face {
        0 => [distance, -t, -s],
        1 => [-distance, -t, s],
        2 => [s, distance, t],
        3 => [s, -distance, -t],
        4 => [s, -t, distance],
        _ => [-s, -t, -distance],
    }
}

/// The x, y and face of a texel that lies on a face, or one beyond one of its edges.
pub(super) fn across_edge(face: u32, texel: [i64; 2], side: u32) -> [u32; 3] {
    // In half texels from the centre. Folding a texel round the edge brings it half a texel nearer.
    let side = side as f32;
    let unfolded = texel.map(|index| 2.0 * index as f32 + 1.0 - side);
    let is_beyond = unfolded.iter().any(|place| place.abs() > side);
    let folded = unfolded.map(|place| place.clamp(-side, side));
    let OnFace { face, s, t, .. } = OnFace::of(direction(face, folded, side - f32::from(is_beyond)));
    let index = |place: f32| ((place + side - 1.0) / 2.0) as u32;
    [index(s), index(t), face]
}
