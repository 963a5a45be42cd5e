//! The values passed with `--set KEY=VALUE`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use super::Error;

/// All parameters of a run. A later value replaces an earlier one.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[serde(transparent)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    /// Sets `key`.
    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.0.insert(key.into(), value.into());
    }

    /// The value of `key`, if it was given.
    pub fn get<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>, Error> {
        let parse = |value: &String| {
            value.parse().map_err(|why| Error::Parameter(format!("--set {key}={value:?}: {why}")))
        };
        self.0.get(key).map(parse).transpose()
    }

    /// Refuses keys outside `known`, so that a misspelt one is not silently ignored.
    pub fn expect_only(&self, known: &[&str]) -> Result<(), Error> {
        let Some(key) = self.0.keys().find(|key| !known.contains(&key.as_str())) else {
            return Ok(());
        };
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(Error::Parameter(format!("unknown parameter {key:?}; this target takes: {known}")))
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Parameters {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_typed_and_keys_are_checked() {
        let pairs = [("wgpu", "30"), ("note", "a=b"), ("wgpu", "31")];
        let parameters = Parameters::from_iter(pairs);
        assert_eq!(parameters.get::<u32>("wgpu").unwrap(), Some(31));
        assert_eq!(parameters.get::<String>("note").unwrap().unwrap(), "a=b");
        assert!(parameters.get::<u32>("note").is_err());
        assert!(parameters.expect_only(&["wgpu"]).is_err());
    }
}
