//! AMD GPU targets, instructions and DPP lane controls.
