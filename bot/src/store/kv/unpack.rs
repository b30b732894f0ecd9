//! An export as people save it: plain or gzipped, in UTF-8 or, with a byte order mark, UTF-16.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::GzipDecoder;
use bytes::Bytes;
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};
use tokio_util::io::{ReaderStream, StreamReader};

const CHUNK_BYTES: usize = 64 << 10;
const FIRST_BYTE_OF_GZIP: u8 = 0x1f;

pub type Text<'a> = Pin<Box<dyn AsyncBufRead + Send + 'a>>;

/// Gives UTF-8 without a byte order mark.
pub async fn text_of<'a>(mut input: impl AsyncBufRead + Send + Unpin + 'a) -> io::Result<Text<'a>> {
    let chunks = if input.fill_buf().await?.first() == Some(&FIRST_BYTE_OF_GZIP) {
        let mut gzip = GzipDecoder::new(input);
        gzip.multiple_members(true);
        let name = |error| io::Error::other(format!("the gzip data cannot be read: {error}"));
        let chunks = ReaderStream::with_capacity(gzip, CHUNK_BYTES);
        chunks.map_err(name).boxed()
    } else {
        ReaderStream::with_capacity(input, CHUNK_BYTES).boxed()
    };
    let mut decoder = UTF_8.new_decoder();
    let text = chunks.flat_map(move |chunk| {
        stream::iter(match chunk {
            Ok(chunk) => decode(&mut decoder, &chunk),
            Err(error) => vec![Err(error)],
        })
    });
    Ok(Box::pin(StreamReader::new(text)))
}

/// An error comes after the text before it, so that it is met on the right line.
fn decode(decoder: &mut Decoder, chunk: &[u8]) -> Vec<io::Result<Bytes>> {
    let room = decoder.max_utf8_buffer_length_without_replacement(chunk.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    let (result, _) = decoder.decode_to_string_without_replacement(chunk, &mut text, false);
    let mut pieces = vec![Ok(text.into())];
    if result != DecoderResult::InputEmpty {
        let problem = "this is neither gzip nor valid UTF-8 or UTF-16 text";
        pieces.push(Err(io::Error::other(problem)));
    }
    pieces
}
