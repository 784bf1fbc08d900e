//! The client, as seen from the proxy: requests to it, from a server or from the guard, and their answers.

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::exchange::{Cancel, Sink, cancellation};
use crate::frame::Message;
use crate::json::{Object, Raw};
use crate::limits;
use crate::protocol::{Fault, meta};

pub struct Peer {
    /// For messages that belong to no request.
    pub general: Sink,
    /// From the handshake.
    capabilities: Mutex<Object>,
    asked: Mutex<HashMap<Raw, oneshot::Sender<Message>>>,
}

impl Peer {
    pub fn new(general: Sink) -> Self {
        Self { general, capabilities: Mutex::default(), asked: Mutex::default() }
    }

    pub fn greet(&self, initialize: &Message) {
        *self.capabilities.lock() = initialize.params().object("capabilities");
    }

    /// Whether the sender of this request can show a form to a person.
    pub fn can_ask(&self, request: &Message) -> bool {
        let capabilities = match request.is_stateless() {
            true => request.meta().object(meta::CAPABILITIES),
            false => self.capabilities.lock().clone(),
        };
        let modes = capabilities.object("elicitation");
        capabilities.has("elicitation") && (modes.has("form") || !modes.has("url"))
    }

    /// Sends a request under a random id, so that no server can have its request taken for the guard's.
    pub async fn ask(&self, request: Message, stream: &Sink, cancel: &Cancel) -> Result<Message, Fault> {
        let id = Raw::of(random_token()?);
        let (sender, answer) = oneshot::channel();
        {
            let mut asked = self.asked.lock();
            if asked.len() >= limits::OPEN_REQUESTS {
                return Err(Fault::internal("too many requests wait for the client"));
            }
            asked.insert(id.clone(), sender);
        }
        let gone = || Fault::internal("the client cannot be reached");
        let answered = async {
            stream.send(request.with_id(id.clone())).await.then_some(()).ok_or_else(gone)?;
            answer.await.map_err(|_| gone())
        };
        let ending = tokio::select! {
            biased;
            answer = answered => Ok(answer),
            notification = cancel.wait() => Err(notification),
            () = tokio::time::sleep(limits::QUESTION_TIME) => Err(cancellation("no answer came in time")),
        };
        self.asked.lock().remove(&id);
        match ending {
            Ok(answer) => answer,
            Err(notification) => {
                stream.send(notification.with_param("requestId", id)).await;
                Err(Fault::internal("the client did not answer"))
            }
        }
    }

    /// Takes the client's response. One that answers nothing goes nowhere.
    pub fn answer(&self, response: Message) {
        if let Some(waiting) = self.asked.lock().remove(&response.id()) {
            let _ = waiting.send(response);
        }
    }

    /// The client has left: no answer will come.
    pub fn hang_up(&self) {
        self.asked.lock().clear();
    }
}

/// 128 bits that cannot be guessed.
pub fn random_token() -> Result<String, Fault> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| Fault::internal(format!("no randomness: {error}")))?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}
