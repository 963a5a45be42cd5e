use super::{Failure, Session};

/// Run the language server, for an editor, on standard input and output
#[derive(clap::Args)]
#[command(
    after_help = "Example, for Neovim:\n  vim.lsp.start({ name = 'apic', cmd = { 'apic', 'lsp' } })"
)]
pub struct Args {
    /// Changes nothing; some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        Ok(crate::lsp::serve(session.search.clone())?)
    }
}
