//! The files of mutual TLS, read for our own requests.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use crate::error::{Context, Error, Result, bail};

/// Several times a system's whole bundle of authorities.
const MAX_PEM: u64 = 4 << 20;

#[derive(Clone)]
pub struct Tls {
    pub authority: PathBuf,
    /// Our certificate and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub(super) fn config(&self) -> Result<TlsConfig> {
        // Deprecated for its lack of post-quantum key exchange, which etcd does not require.
        #[allow(deprecated)]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = TlsConfig::builder().root_certs(RootCerts::from(owned(&certificates(&self.authority)?)));
        if let Some((certificate, key)) = &self.identity {
            let (chain, pem) = (certificates(certificate)?, read(key)?);
            let Ok(der) = PrivateKeyDer::from_pem_slice(&pem) else {
                bail!("{} holds no private key", key.display(); "expected PEM, without a passphrase");
            };
            let ours = ClientCert::new_with_certs(&owned(&chain), PrivateKey::from_pem(&pem)?);
            // ureq would panic on a pair that rustls refuses.
            CertifiedKey::from_der(chain, der, &provider).map_err(|cause| {
                Error::new(format!("cannot use {} with the key {}: {cause}", certificate.display(), key.display()))
                    .hint("the key must be the certificate's own, and the certificate X.509 version 3")
            })?;
            config = config.client_cert(Some(ours));
        }
        Ok(config.unversioned_rustls_crypto_provider(provider).build())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_PEM).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => bail!(
            "{} holds no certificate, or a damaged one", path.display();
            "expected PEM as etcd reads it: ASCII, without a byte-order mark, from -----BEGIN CERTIFICATE-----"
        ),
    }
}

fn owned(certificates: &[CertificateDer]) -> Vec<Certificate<'static>> {
    certificates.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
}
