//! Serving the page to its user alone. Nothing here reads a file.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::{Context, Result, anyhow};
use tiny_http::{Header, Method, Request, Response};

/// The largest query, which may hold a shader.
const MAX_QUERY: u64 = 16 << 20;

const HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

pub(super) trait Site: Sync {
    fn page(&self) -> String;
    fn answer(&self, query: &[u8]) -> Vec<u8>;
}

pub(super) struct Server {
    http: tiny_http::Server,
    port: u16,
    token: String,
    /// Leads to the page once. It goes on a browser's command line, which other users can read.
    ticket: String,
    is_ticket_spent: AtomicBool,
}

impl Server {
    /// With port 0, the system chooses one.
    pub fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        // Connections inherit this. Without it, the end of an answer can wait 40 ms.
        socket2::SockRef::from(&listener).set_tcp_nodelay(true)?;
        let port = listener.local_addr()?.port();
        let http = tiny_http::Server::from_listener(listener, None).map_err(|it| anyhow!(it))?;
        Ok(Self { http, port, token: secret()?, ticket: secret()?, is_ticket_spent: false.into() })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    pub fn ticket_url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.ticket)
    }

    /// Each request has a thread, so that the page can ask how a long one is going.
    pub fn run(&self, site: &impl Site) -> anyhow::Error {
        std::thread::scope(|scope| {
            loop {
                let request = match self.http.recv() {
                    Ok(request) => request,
                    Err(error) => return anyhow!(error).context("cannot take a request"),
                };
                // Without a thread, the request is dropped, which answers it with an error.
                let _ =
                    std::thread::Builder::new().spawn_scoped(scope, || self.serve(request, site));
            }
        })
    }

    fn serve(&self, mut request: Request, site: &impl Site) {
        let (status, own, body) = self.route(&mut request, site);
        let headers = HEADERS.into_iter().chain([(own.0, own.1.as_str())]);
        let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
        let response = Response::from_data(body).with_chunked_threshold(usize::MAX);
        // The page may have been closed.
        let _ =
            request.respond(headers.fold(response, Response::with_header).with_status_code(status));
    }

    /// A status, a header and a body.
    fn route(&self, request: &mut Request, site: &impl Site) -> (u16, (&str, String), Vec<u8>) {
        let typed = |status, ty: &str, body| (status, ("Content-Type", ty.to_owned()), body);
        let refusal = |status, why: &str| typed(status, "text/plain", why.into());
        if !self.is_from_own_page(request) {
            return refusal(403, "This server answers only its own page.\n");
        }
        let url = request.url().to_owned();
        let (key, path) =
            url.strip_prefix('/').and_then(|it| it.split_once('/')).unwrap_or_default();
        if is_same(key, &self.ticket) && !self.is_ticket_spent.swap(true, SeqCst) {
            return (303, ("Location", self.url()), Vec::new());
        }
        if !is_same(key, &self.token) {
            return refusal(403, "Open the address that `view` printed.\n");
        }
        match (request.method(), path) {
            (Method::Get, "") => typed(200, "text/html; charset=utf-8", site.page().into()),
            (Method::Post, "ask") => {
                let mut query = Vec::new();
                match request.as_reader().take(MAX_QUERY + 1).read_to_end(&mut query) {
                    Ok(size) if size as u64 > MAX_QUERY => refusal(413, "The query is too long.\n"),
                    Ok(_) => typed(200, "application/octet-stream", site.answer(&query)),
                    Err(_) => refusal(400, "The query was cut short.\n"),
                }
            }
            _ => refusal(404, "There is nothing at this address.\n"),
        }
    }

    /// Another site can have its name lead to this machine, or send a request from its own page.
    fn is_from_own_page(&self, request: &Request) -> bool {
        let values = |name: &'static str| {
            let named = request.headers().iter().filter(move |header| header.field.equiv(name));
            named.map(|header| header.value.as_str())
        };
        let [host] = values("Host").collect::<Vec<_>>()[..] else { return false };
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        ["127.0.0.1", "localhost"].contains(&name)
            && port.parse() == Ok(self.port)
            && values("Origin").all(|origin| origin.strip_prefix("http://") == Some(host))
    }
}

fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    Ok(hex::encode(bytes))
}

/// Takes as long wherever the two differ.
fn is_same(given: &str, secret: &str) -> bool {
    let differences = given.bytes().zip(secret.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
    given.len() == secret.len() && std::hint::black_box(differences) == 0
}
