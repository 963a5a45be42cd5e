//! Running processes, for the test binaries that have a `main` of their own.

use std::process::Command;

use libtest_mimic::Trial;

/// How a process ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(all.contains(text), "{text:?} is not in:\n{all}");
        self
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// This binary, which also runs the programs to record.
pub fn this() -> &'static str {
    std::env::current_exe().unwrap().into_os_string().into_string().unwrap().leak()
}

pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// A trial for each function, named by its path.
macro_rules! trials {
    ($($(#[$only:meta])? $test:ident),* $(,)?) => {
        vec![$($(#[$only])? {
            let name = std::any::type_name_of_val(&$test).split_once("::").unwrap().1;
            $crate::ran::trial(name, $test)
        }),*]
    };
}
pub(crate) use trials;
