//! Small files that would need much memory.

use std::io::{Cursor, Write};

use serde_json::{Map, json};
use zip::write::SimpleFileOptions;

use crate::sandbox::Sandbox;

fn archive(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// One cell, with attributes for its row and for itself.
fn ods(of_row: &str, of_cell: &str, text: &str) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content><table:table table:name="S"><table:table-row {of_row}>
        <table:table-cell office:value-type="string" {of_cell}><text:p>{text}</text:p></table:table-cell>
        </table:table-row></table:table></office:document-content>"#
    );
    let kind = "application/vnd.oasis.opendocument.spreadsheet";
    archive(&[("mimetype", kind), ("META-INF/manifest.xml", ""), ("content.xml", &content)])
}

/// Each row has one cell with the same shared string.
fn xlsx(rows: usize, after_rows: &str, text: &str) -> Vec<u8> {
    let relation = |kind: &str, target: &str| {
        let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
        format!(
            r#"<Relationships><Relationship Id="r1" Type="{kinds}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let rows = r#"<row><c t="s"><v>0</v></c></row>"#.repeat(rows);
    archive(&[
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", r#"<workbook><sheets><sheet name="S" r:id="r1"/></sheets></workbook>"#),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/1.xml")),
        ("xl/sharedStrings.xml", &format!("<sst><si><t>{text}</t></si></sst>")),
        (
            "xl/worksheets/1.xml",
            &format!("<worksheet><sheetData>{rows}</sheetData>{after_rows}</worksheet>"),
        ),
    ])
}

#[test]
fn a_workbook_that_multiplies_its_text_is_refused() {
    let (sandbox, long) = (Sandbox::new(), "a".repeat(30_000));
    for workbook in [
        ods(r#"table:number-rows-repeated="1000000""#, "", &long),
        ods("", r#"table:number-columns-repeated="1000000""#, &long),
        ods("", r#"table:number-rows-spanned="1000000""#, &long),
        ods("", "", r#"a<text:s text:c="2000000000"/>"#),
        xlsx(5_000, "", &long),
        xlsx(1, r#"<mergeCells><mergeCell ref="A1:A1000000"/></mergeCells>"#, &long),
    ] {
        sandbox.write("table", workbook);
        sandbox.fails("features table").says("bytes of text in a workbook's cells");
    }
}

#[test]
fn a_hyperfine_file_of_too_many_runs_or_parameters_is_refused() {
    let sandbox = Sandbox::new();
    for (runs, parameters, limit) in
        [(100_001, 0, "100000 runs"), (20_000, 1_000, "500000 parameters")]
    {
        let parameters: Map<_, _> =
            (0..parameters).map(|number| (format!("p{number}"), json!("1"))).collect();
        let results = json!({"results": [{"command": "a", "times": vec![1; runs], "parameters": parameters}]});
        sandbox.write("a.json", results.to_string());
        sandbox.fails("ingest a.json").says(limit);
    }
}

#[test]
fn a_callgrind_file_of_too_many_functions_is_refused() {
    let sandbox = Sandbox::new();
    let functions: String = (0..=500_000).map(|number| format!("fn=f{number}\n")).collect();
    sandbox.write("a.out", format!("# callgrind format\nevents: Ir\n{functions}"));
    sandbox.fails("ingest a.out").says("500000 functions");
}
