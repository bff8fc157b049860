//! A descriptor pool. Like AMD's drivers, it counts descriptors of all types together.

use std::collections::HashMap;

use ash::vk;

pub struct Pool {
    most_sets: usize,
    free_descriptors: u64,
    /// Each set, with the descriptors that it took.
    sets: HashMap<vk::DescriptorSet, u64>,
}

impl Pool {
    pub fn new(most_sets: u32, descriptors: u64) -> Self {
        Self { most_sets: most_sets as usize, free_descriptors: descriptors, sets: HashMap::new() }
    }

    pub fn has_room(&self, sets: usize, descriptors: u64) -> bool {
        self.sets.len() + sets <= self.most_sets && descriptors <= self.free_descriptors
    }

    /// The pool must have room.
    pub fn add(&mut self, set: vk::DescriptorSet, descriptors: u64) {
        self.free_descriptors -= descriptors;
        self.sets.insert(set, descriptors);
    }

    pub fn remove(&mut self, set: vk::DescriptorSet) {
        self.free_descriptors += self.sets.remove(&set).unwrap_or(0);
    }

    pub fn sets(&self) -> Vec<vk::DescriptorSet> {
        self.sets.keys().copied().collect()
    }
}
