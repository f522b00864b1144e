//! The HTML report, which is one page to share. It only presents: `assets/page/types.js` describes
//! what is packed into it.

mod chunk;
mod files;
mod findings;
mod index;
mod matrix;
mod scrubber;
mod shell;
mod suite;

use std::io::{self, Write};

use anyhow::Result;
use chunk::Chunk;
use scrubber::Scrubber;

use crate::analysis::Scopes;
use crate::query::mutants::{self, MutantFilter};
use crate::query::{export, prune};
use crate::session::Session;

pub use findings::TestOutput;

pub struct HtmlPage {
    chunks: Vec<Chunk>,
}

impl HtmlPage {
    pub fn new(session: &Session, scopes: &Scopes, output: TestOutput) -> Result<Self> {
        export::ensure_whole(session.loaded())?;
        let since = session.since()?;
        let scrubber = Scrubber::new(session.loaded());
        // The page says why a part is missing, and is still worth having.
        let whole = session.without_diff();
        let prune_report = prune::report(&whole);
        let mutant_results = mutants::stored(&whole, &MutantFilter::default());

        let tree = suite::TestTreeData::of(session, &scrubber);
        let mut chunks = vec![
            index::chunk(
                session,
                scopes,
                &tree,
                &prune_report,
                &mutant_results,
                &scrubber,
            )?,
            index::functions_chunk(session)?,
            findings::advice(session, &prune_report, &scrubber)?,
            findings::overlap(session)?,
            findings::survivors(session, &mutant_results, &tree, &scrubber)?,
            findings::failures(session, &tree, &scrubber, output)?,
            suite::figures(session, scopes)?,
        ];
        chunks.extend(suite::details(
            session,
            scopes,
            prune_report.as_ref().ok(),
            &scrubber,
        )?);
        chunks.extend(files::chunks(
            session,
            scopes,
            since,
            mutant_results.as_ref().ok(),
        )?);
        Ok(Self { chunks })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        shell::write(&self.chunks, out)
    }
}
