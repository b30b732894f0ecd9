//! A client of the server under test that does not finish its request.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::TestBot;

static FILLING: [u8; 1 << 16] = [b' '; 1 << 16];

/// How a body's end is told.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Length,
    Chunks,
}

pub struct Stranger {
    stream: TcpStream,
    framing: Framing,
}

impl TestBot {
    /// A connection on which nothing has been sent.
    pub async fn stranger(&self) -> Stranger {
        let stream = TcpStream::connect(self.url().await.replace("http://", "")).await;
        Stranger {
            stream: stream.expect("cannot connect"),
            framing: Framing::Length,
        }
    }
}

impl Stranger {
    pub async fn send(&mut self, text: &str) -> io::Result<()> {
        self.stream.write_all(text.as_bytes()).await
    }

    /// Sends the headers of a delivery of 25 MB. Only its whole body would show that it is forged.
    pub async fn start_upload(&mut self, framing: Framing) -> io::Result<()> {
        self.framing = framing;
        let framing = match framing {
            Framing::Length => "Content-Length: 25000000",
            Framing::Chunks => "Transfer-Encoding: chunked",
        };
        let head = format!(
            "POST /webhook HTTP/1.1\r\nHost: alibi\r\nX-GitHub-Event: push\r\n\
             X-GitHub-Delivery: {0:032x}\r\nX-Hub-Signature-256: sha256={0:064x}\r\n{framing}\r\n\r\n",
            fastrand::u128(..)
        );
        self.send(&head).await
    }

    /// Sends so many more bytes of the body.
    pub async fn upload(&mut self, bytes: usize) -> io::Result<()> {
        if self.framing == Framing::Chunks {
            self.send(&format!("{bytes:x}\r\n")).await?;
        }
        for sent in (0..bytes).step_by(FILLING.len()) {
            let part = &FILLING[..FILLING.len().min(bytes - sent)];
            self.stream.write_all(part).await?;
        }
        match self.framing {
            Framing::Chunks => self.send("\r\n").await,
            Framing::Length => Ok(()),
        }
    }

    /// The status of the next answer, or none if the server closes the connection first.
    pub async fn status(&mut self) -> Option<u16> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(self.stream.read_u8().await.ok()?);
        }
        str::from_utf8(&head).ok()?.split(' ').nth(1)?.parse().ok()
    }
}
