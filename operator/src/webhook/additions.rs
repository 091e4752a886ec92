//! Builds a JSON patch that can only add.

use serde_json::{Value, json};

pub struct Additions {
    /// The pod as the operations so far leave it.
    pod: Value,
    patch: json_patch::Patch,
}

impl Additions {
    pub fn to(pod: &Value) -> Self {
        Self { pod: pod.clone(), patch: json_patch::Patch::default() }
    }

    /// Appends to the list at `path`, which need not exist yet.
    pub fn append(&mut self, path: &str, items: impl IntoIterator<Item = Value>) -> anyhow::Result<()> {
        self.add_if_absent(path, json!([]))?;
        items.into_iter().try_for_each(|item| self.add(&format!("{path}/-"), item))
    }

    /// Sets a key of the map at `path`, which need not exist yet, unless the key has a value.
    pub fn insert(&mut self, path: &str, key: &str, value: Value) -> anyhow::Result<()> {
        self.add_if_absent(path, json!({}))?;
        self.add_if_absent(&format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")), value)
    }

    pub fn into_patch(self) -> json_patch::Patch {
        self.patch
    }

    fn add_if_absent(&mut self, path: &str, value: Value) -> anyhow::Result<()> {
        if self.pod.pointer(path).is_none_or(Value::is_null) { self.add(path, value) } else { Ok(()) }
    }

    fn add(&mut self, path: &str, value: Value) -> anyhow::Result<()> {
        let operation = json_patch::PatchOperation::Add(json_patch::AddOperation { path: path.parse()?, value });
        json_patch::patch(&mut self.pod, std::slice::from_ref(&operation))?;
        self.patch.0.push(operation);
        Ok(())
    }
}

/// The items of a list that may be absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
