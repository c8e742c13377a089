#[derive(clap::Args)]
pub struct Report {}
impl Report {
    pub fn run(self, _: &crate::store::database::Database) -> anyhow::Result<()> {
        unimplemented!()
    }
}
