//! A blocking facade over `object_store`, for any S3-compatible endpoint. Settings come from the environment alone,
//! so that no secret stands on a command line or in a plan.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig, WriteMultipart};

use super::{Entry, Place};
use crate::error::{Error, Result};

/// Larger objects are uploaded in parts of this size.
const PART_BYTES: usize = 8 << 20;
/// The codes with which stores turn credentials down.
const REFUSALS: [&str; 5] =
    ["InvalidAccessKeyId", "SignatureDoesNotMatch", "AccessDenied", "ExpiredToken", "InvalidToken"];

static RUNTIME: LazyLock<std::io::Result<tokio::runtime::Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build());
static BUCKETS: LazyLock<Mutex<HashMap<String, Arc<AmazonS3>>>> = LazyLock::new(Mutex::default);
static REQUESTS: AtomicU64 = AtomicU64::new(0);
static BYTES: AtomicU64 = AtomicU64::new(0);

pub(super) fn runtime() -> Result<&'static tokio::runtime::Runtime> {
    RUNTIME.as_ref().map_err(Error::failed)
}

/// The calls that this process has made to object stores since it last asked, and the bytes that they moved.
pub fn traffic() -> (u64, u64) {
    (REQUESTS.swap(0, Ordering::Relaxed), BYTES.swap(0, Ordering::Relaxed))
}

fn connect(bucket: &str) -> Result<AmazonS3> {
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
    let setting = |key| builder.get_config_value(&key).filter(|value| !value.is_empty());
    let has_keys = setting(Key::AccessKeyId).is_some() && setting(Key::SecretAccessKey).is_some();
    // Left to itself, the library would ask the cloud's metadata address.
    if !has_keys && std::env::var("LEITONG_S3_INSTANCE_CREDENTIALS").as_deref() != Ok("true") {
        let problem = "no credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, \
                       or LEITONG_S3_INSTANCE_CREDENTIALS=true to use the machine's own role";
        return Err(Error::setting(format!("s3://{bucket}"), problem));
    }
    if let Some(endpoint) = setting(Key::S3Endpoint).or(setting(Key::Endpoint)) {
        // Consoles show endpoints without a scheme.
        let mut endpoint = if endpoint.contains("://") { endpoint } else { format!("https://{endpoint}") };
        // Alibaba OSS takes the bucket only in the host name, which the library leaves to the endpoint to have.
        if endpoint.contains(".aliyuncs.com") || setting(Key::VirtualHostedStyleRequest).as_deref() == Some("true") {
            endpoint = with_bucket_in_host(&endpoint, bucket);
            builder = builder.with_virtual_hosted_style_request(true);
        }
        builder = builder.with_allow_http(endpoint.starts_with("http://")).with_config(Key::S3Endpoint, endpoint);
    }
    let retry = RetryConfig { max_retries: 6, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
    builder.with_retry(retry).build().map_err(|error| Error::setting(format!("s3://{bucket}"), error))
}

fn with_bucket_in_host(endpoint: &str, bucket: &str) -> String {
    let (scheme, host) = endpoint.split_once("://").unwrap_or(("https", endpoint));
    format!("{scheme}://{bucket}.{}", host.strip_prefix(&format!("{bucket}.")).unwrap_or(host))
}

/// A key in a bucket.
pub(super) struct Object {
    store: Arc<AmazonS3>,
    bucket: String,
    path: Path,
}

impl Object {
    pub fn at(key: &str) -> Result<Self> {
        let (bucket, path) = key.split_once('/').unwrap_or((key, ""));
        let mut buckets = BUCKETS.lock().unwrap_or_else(PoisonError::into_inner);
        let store = match buckets.get(bucket) {
            Some(store) => Arc::clone(store),
            None => Arc::clone(buckets.entry(bucket.to_owned()).or_insert(Arc::new(connect(bucket)?))),
        };
        let path = Path::parse(path).map_err(|error| Error::input(format!("s3://{key}"), error))?;
        Ok(Self { store, bucket: bucket.to_owned(), path })
    }

    /// Runs a request. A key that is not there gives `None`.
    fn run<T>(
        &self,
        action: &'static str,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<Option<T>> {
        REQUESTS.fetch_add(1, Ordering::Relaxed);
        let place = format!("s3://{}/{}", self.bucket, self.path);
        let error = match runtime()?.block_on(request) {
            Ok(answer) => return Ok(Some(answer)),
            Err(error) => error,
        };
        // A store's answer to bad credentials quotes them, so it is never passed on.
        let answer = error.to_string();
        let code = answer.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next()).unwrap_or_default();
        let is_refusal = REFUSALS.contains(&code) || answer.contains("403 Forbidden");
        match error {
            _ if code == "NoSuchBucket" => Err(Error::input(
                place,
                format!("there is no bucket {}; create it, or check AWS_ENDPOINT_URL", self.bucket),
            )),
            object_store::Error::NotFound { .. } => Ok(None),
            _ if is_refusal
                || matches!(
                    error,
                    object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. }
                ) =>
            {
                Err(Error::setting(
                    place,
                    "the store refused the credentials. Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION, and the bucket's policy",
                ))
            }
            _ => Err(Error::io(action, place, answer.split('<').next().unwrap_or_default().to_owned() + code)),
        }
    }

    fn must(&self, action: &'static str, request: impl Future<Output = object_store::Result<()>>) -> Result<()> {
        self.run(action, request)?
            .ok_or_else(|| Error::io(action, format!("s3://{}/{}", self.bucket, self.path), "it is not there"))
    }

    fn describe(&self, meta: ObjectMeta) -> Entry {
        let version = meta.e_tag.map_or_else(|| meta.last_modified.to_string(), |tag| tag.trim_matches('"').to_owned());
        Entry { place: Place::S3(format!("{}/{}", self.bucket, meta.location)), size: meta.size, version }
    }

    pub fn entry(&self) -> Result<Option<Entry>> {
        if self.path.as_ref().is_empty() {
            return Ok(None);
        }
        Ok(self.run("look at", self.store.head(&self.path))?.map(|meta| self.describe(meta)))
    }

    pub fn list(&self) -> Result<Vec<Entry>> {
        let listing = self.store.list(Some(&self.path)).map_ok(|meta| self.describe(meta)).try_collect();
        let mut entries: Vec<Entry> = self.run("list", listing)?.unwrap_or_default();
        // Consoles and Hadoop mark a folder with an empty object, which the library shows as a file of its name.
        let mut folders = HashSet::from([format!("s3://{}/{}", self.bucket, self.path)]);
        for key in entries.iter().map(|entry| entry.place.to_string()) {
            folders.extend(key.match_indices('/').map(|(slash, _)| key[..slash].to_owned()));
        }
        entries.retain(|entry| entry.size > 0 || !folders.contains(&entry.place.to_string()));
        Ok(entries)
    }

    pub fn read(&self, range: Option<Range<u64>>) -> Result<Option<Bytes>> {
        let options = GetOptions { range: range.map(Into::into), ..GetOptions::default() };
        let bytes = self.run("read", async { self.store.get_opts(&self.path, options).await?.bytes().await })?;
        BYTES.fetch_add(bytes.as_ref().map_or(0, Bytes::len) as u64, Ordering::Relaxed);
        Ok(bytes)
    }

    pub fn write(&self, parts: Vec<Bytes>) -> Result<()> {
        let len: usize = parts.iter().map(Bytes::len).sum();
        BYTES.fetch_add(len as u64, Ordering::Relaxed);
        self.must("write", async {
            if len <= PART_BYTES {
                return self.store.put(&self.path, parts.into_iter().collect()).await.map(drop);
            }
            let mut upload =
                WriteMultipart::new_with_chunk_size(self.store.put_multipart(&self.path).await?, PART_BYTES);
            parts.into_iter().for_each(|part| upload.put(part));
            upload.finish().await.map(drop)
        })
    }

    pub fn copy_to(&self, target: &Self) -> Result<()> {
        self.must("copy", self.store.copy(&self.path, &target.path))
    }

    pub fn remove(&self) -> Result<()> {
        self.run("remove", self.store.delete(&self.path)).map(drop)
    }

    pub fn remove_all(&self) -> Result<()> {
        let removal = async {
            // Listing first: some stores lose their place in a listing whose keys are being deleted.
            let paths: Vec<Path> = self.store.list(Some(&self.path)).map_ok(|meta| meta.location).try_collect().await?;
            self.store
                .delete_stream(futures_util::stream::iter(paths).map(Ok).boxed())
                .try_for_each(|_| async { Ok(()) })
                .await
        };
        self.run("remove", removal).map(drop)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bucket_goes_into_the_host_once() {
        for endpoint in ["https://oss.example", "oss.example", "https://news.oss.example"] {
            assert_eq!(super::with_bucket_in_host(endpoint, "news"), "https://news.oss.example");
        }
    }
}
