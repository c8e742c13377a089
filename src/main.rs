#![allow(dead_code)]
mod model;
mod readers;
mod sheets;
fn main() {
    for p in std::env::args().skip(1) {
        match readers::read(p.as_ref()) {
            Ok(Some(r)) => {
                for t in &r.content.tables {
                    println!(
                        "{p}: {:?} rows {} cols {} trunc {} w {:?}",
                        t.form,
                        t.rows,
                        t.columns.len(),
                        t.truncated,
                        t.weight().map(|w| (w.name, w.total()))
                    );
                }
            }
            Ok(None) => println!("{p}: NONE"),
            Err(f) => println!("{}", f.in_file(p.as_ref())),
        }
    }
}
