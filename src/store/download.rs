//! Fetches a file that a user asked for by name.

use std::io::Write;
use std::time::Duration;

use super::s3::runtime;
use crate::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(60);

/// Writes what is at `url` to `out`. Returns false if the server says that it has no such file.
pub fn download(url: &str, token: Option<&str>, max_bytes: u64, out: &mut impl Write) -> Result<bool> {
    // A mirror's address may have a password in it.
    let shown = url
        .split_once("://")
        .zip(url.rsplit_once('@'))
        .map_or(url.to_owned(), |((scheme, _), (_, rest))| format!("{scheme}://{rest}"));
    let fail = |error: reqwest::Error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Error::io(
            "download",
            &shown,
            format!("{}. Check the address, or use a mirror", causes.last().unwrap_or(&error)),
        )
    };
    runtime()?.block_on(async {
        let client = reqwest::Client::builder()
            .connect_timeout(PATIENCE / 3)
            .read_timeout(5 * PATIENCE)
            .build()
            .map_err(fail)?;
        let request = token.into_iter().fold(client.get(url), reqwest::RequestBuilder::bearer_auth);
        let response = request.send().await.map_err(fail)?;
        if matches!(response.status().as_u16(), 401 | 403 | 404) {
            return Ok(false);
        }
        let (mut response, mut size) = (response.error_for_status().map_err(fail)?, 0);
        while let Some(bytes) = response.chunk().await.map_err(fail)? {
            size += bytes.len() as u64;
            if size > max_bytes {
                return Err(Error::io(
                    "download",
                    &shown,
                    format!("it has over {max_bytes} bytes, so it is not the right file"),
                ));
            }
            out.write_all(&bytes).map_err(|error| Error::io("save", &shown, error))?;
        }
        Ok(true)
    })
}
