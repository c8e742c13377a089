//! Rebuilds the binary when a file that it embeds is added or removed.

fn main() {
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed=queries");
    println!("cargo::rerun-if-changed=src/page/script");
}
