//! Reads the text form, and tells the line of each fault.

use super::{
    context::{ReadContext, ReadMode, with_stack_for},
    document::{Document, Spot},
    foreign::{no_scene_file, old_layout},
    outline::{Nesting, check_nesting, ron_options},
    parse::{Parser, Part, PartKind, Progress},
    version::Versions,
};
use crate::error::{LoadError, LoadErrorKind};

/// An error may name a better place than the one where parsing stopped.
type Outcome = Result<Document, (Option<Spot>, LoadError)>;

pub(super) struct TextFile<'a> {
    context: &'a ReadContext,
    text: &'a str,
    mode: ReadMode,
    nesting: Nesting,
}

impl<'a> TextFile<'a> {
    /// Refuses a save of a later version, even if the rest of it cannot be parsed.
    pub fn open(context: &'a ReadContext, text: &'a str) -> Result<Self, LoadError> {
        let check = |(versions, before): (Versions, &str)| {
            (versions.check(context.rules.game_version)).map_err(|e| e.after(before.as_bytes()))
        };
        let mode = ReadMode {
            game_version: Versions::find(text).map(check).transpose()?,
            is_compact: false,
        };
        Ok(Self {
            context,
            text,
            mode,
            nesting: check_nesting(text, context.settings.max_nesting)?,
        })
    }

    pub fn parse(&self) -> Result<Document, LoadError> {
        let document = self.run(None).map_err(|(spot, error)| match spot {
            Some(spot) => self.locate(spot, error),
            None => error,
        })?;
        // A comment can hide the header from `Versions::find`.
        if let Some(header) = &document.header {
            let versions = Versions {
                version: header.version.into(),
                game_version: self.mode.game_version.map(|_| header.game_version),
            };
            versions.check(self.context.rules.game_version)?;
        }
        Ok(document)
    }

    pub fn locate(&self, spot: Spot, error: LoadError) -> LoadError {
        let line = self.line_of(spot);
        LoadError { line, ..error }
    }

    /// Parses up to `spot` again, since `ron` tells its position only with an error.
    pub fn line_of(&self, spot: Spot) -> Option<usize> {
        self.run(Some(spot)).err()?.1.line
    }

    fn run(&self, stop_at: Option<Spot>) -> Outcome {
        let options = ron_options(self.context.settings.max_nesting);
        let parse = |mut parser: Parser| {
            parser.stop_at = stop_at;
            match options.from_str_seed(self.text, Part(&mut parser, PartKind::World)) {
                Ok(()) => Ok(parser.finish()),
                Err(error) => Err(self.explain(&parser, error)),
            }
        };
        with_stack_for(self.nesting.deepest, || {
            Parser::with(self.context, self.mode, parse)
        })
    }

    fn explain(&self, parser: &Parser, from: ron::de::SpannedError) -> (Option<Spot>, LoadError) {
        let is_closed = self.nesting.is_closed;
        match parser.progress {
            Progress::Nothing => return (None, no_scene_file(self.text)),
            Progress::Opened if is_closed => return (None, no_scene_file(self.text)),
            _ => {}
        }
        let (spot, mut error) = match from.code {
            ron::Error::TrailingCharacters => parser.error("there is text after the scene's end"),
            code => parser.error(&code.to_string()),
        };
        let number = from.span.end.line;
        error.line = Some(number);
        let line = self.text.lines().nth(number.saturating_sub(1));
        if let Some(layout) = line.and_then(|line| old_layout(line, &error.cause)) {
            error.cause += &format!(". {layout}");
        }
        if !is_closed && error.kind == LoadErrorKind::Malformed {
            error.cause += ". The file is cut off, or a bracket or quote is never closed";
        }
        (spot, error)
    }
}
