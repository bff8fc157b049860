//! The product that stands for each target, as programs tune by its id and its size.

pub struct Product {
    target: &'static str,
    pub name: &'static str,
    pub pci_id: u32,
    pub compute_units: u32,
    /// `None` for an integrated GPU.
    pub memory_gib: Option<u64>,
}

const fn product(
    target: &'static str,
    name: &'static str,
    pci_id: u32,
    compute_units: u32,
    memory_gib: Option<u64>,
) -> Product {
    Product { target, name, pci_id, compute_units, memory_gib }
}

/// The names and ids are those of libdrm's `amdgpu.ids`.
const PRODUCTS: &[Product] = &[
    product("gfx942", "Instinct MI300X", 0x74a1, 304, Some(192)),
    product("gfx1030", "Radeon RX 6900 XT", 0x73bf, 80, Some(16)),
    product("gfx1031", "Radeon RX 6700 XT", 0x73df, 40, Some(12)),
    product("gfx1032", "Radeon RX 6600 XT", 0x73ff, 32, Some(8)),
    product("gfx1033", "Custom GPU 0405", 0x163f, 8, None),
    product("gfx1034", "Radeon RX 6500 XT", 0x743f, 16, Some(4)),
    product("gfx1035", "Radeon 680M", 0x1681, 12, None),
    product("gfx1036", "Radeon 610M", 0x164e, 2, None),
    product("gfx1100", "Radeon RX 7900 XTX", 0x744c, 96, Some(24)),
    product("gfx1101", "Radeon RX 7800 XT", 0x747e, 60, Some(16)),
    product("gfx1102", "Radeon RX 7600", 0x7480, 32, Some(8)),
    product("gfx1103", "Radeon 780M", 0x15bf, 12, None),
    product("gfx1150", "Radeon 890M", 0x150e, 16, None),
    product("gfx1151", "Radeon 8060S", 0x1586, 40, None),
    product("gfx1152", "Radeon 860M", 0x1114, 8, None),
    product("gfx1153", "Radeon 840M", 0x1902, 4, None),
    product("gfx1200", "Radeon RX 9060 XT", 0x7590, 32, Some(16)),
    product("gfx1201", "Radeon RX 9070 XT", 0x7550, 64, Some(16)),
];

impl Product {
    pub fn of(target: &str) -> Option<&'static Self> {
        PRODUCTS.iter().find(|product| product.target == target)
    }
}

#[test]
fn every_target_has_a_product() {
    assert_eq!(wavelane::Options::targets().find(|target| Product::of(target).is_none()), None);
}
