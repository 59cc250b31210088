//! Finds the installation with `opdock config`, for a host to link it.

use std::env;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

fn config(option: &str) -> Result<String, String> {
    let named = env::var_os("OPDOCK").filter(|program| !program.is_empty());
    println!("cargo:rerun-if-env-changed=OPDOCK");
    if named.is_none() {
        println!("cargo:rerun-if-env-changed=PATH");
    }
    let program = PathBuf::from(named.unwrap_or("opdock".into()));
    let failure = |why: &str| {
        format!(
            "`{} config {option}` failed: {why}\n\
             Put the `opdock` program on PATH, or set OPDOCK to its full path.",
            program.display()
        )
    };
    let output = Command::new(&program).args(["config", option]).output();
    let output = output.map_err(|error| failure(&error.to_string()))?;
    if !output.status.success() {
        return Err(failure(String::from_utf8_lossy(&output.stderr).trim()));
    }
    let text = String::from_utf8(output.stdout).map_err(|_| failure("a path is not UTF-8"))?;
    Ok(text.trim_end_matches('\n').to_owned())
}

fn link() -> Result<(), String> {
    // Folders may hold spaces, so the line is cut at the options that it is known to have.
    let flags = config("--libs")?;
    let parts = flags.strip_prefix("-L").and_then(|rest| {
        let (folder, rest) = rest.split_once(" -Wl,-rpath,")?;
        Some((folder, rest.rsplit_once(" -l")?.1))
    });
    let (folder, library) = parts.ok_or(format!("unexpected linker flags: {flags}"))?;
    println!("cargo:rustc-link-search=native={folder}");
    match library.strip_prefix(':') {
        Some(file) => println!("cargo:rustc-link-lib=dylib:+verbatim={file}"),
        None => println!("cargo:rustc-link-lib=dylib={library}"),
    }
    // Cargo applies a link argument to this package alone. Dependents get DEP_OPDOCK_LIB_DIR.
    println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
    println!("cargo:lib_dir={folder}");
    Ok(())
}

fn main() -> ExitCode {
    match if cfg!(feature = "host") { link() } else { Ok(()) } {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}
