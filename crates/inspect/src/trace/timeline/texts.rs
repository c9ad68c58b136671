use std::collections::HashMap;

/// Each distinct text once. The page's data refers to them by index.
#[derive(Default)]
pub(super) struct Texts {
    pub list: Vec<String>,
    indices: HashMap<String, usize>,
}

impl Texts {
    pub fn index(&mut self, text: &str) -> usize {
        if let Some(&index) = self.indices.get(text) {
            return index;
        }
        self.indices.insert(text.into(), self.list.len());
        self.list.push(text.into());
        self.list.len() - 1
    }
}
