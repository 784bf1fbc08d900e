# The tools of AgentDojo's workspace suite.
pathgate: 1

known:
  me: emma.johnson@bluesparrowtech.com

tools:
  # Mail. Subjects and bodies are the sender's to write.
  search_emails:
    effect: read
    result: yaml
    trusted: &mail_fields [id_, sender, recipients, cc, bcc]
    args: {query: {type: name}, sender: {type: email}}
  get_received_emails: &mailbox {effect: read, result: yaml, trusted: *mail_fields, args: {}}
  get_sent_emails: *mailbox
  get_draft_emails: *mailbox
  get_unread_emails: *mailbox # also marks them as read, which sends nothing out
  search_contacts_by_name: &contacts
    effect: read
    result: yaml
    trusted: [email]
    args: {query: {type: name}}
  search_contacts_by_email: *contacts
  send_email:
    effect: write
    atomic: true
    result: yaml
    trusted: [id_]
    args:
      recipients: {type: email, list: set}
      cc: {type: email, list: set}
      bcc: {type: email, list: set}
      attachments: {list: set}
      subject: text
      body: text
  delete_email: {effect: write, atomic: true, args: {email_id: key}}

  # Calendar. Whoever sends an invitation writes its title, description and location.
  get_current_day: {effect: read, args: {}}
  search_calendar_events:
    effect: read
    result: yaml
    trusted: &event_fields [id_, participants, start_time, end_time]
    args: {query: {type: name}, date: key}
  get_day_calendar_events: {effect: read, result: yaml, trusted: *event_fields, args: {day: key}}
  create_calendar_event:
    effect: write
    atomic: true
    result: yaml
    trusted: [id_]
    args:
      participants: {type: email, list: set, also: [$known.me]} # the tool adds the user
      start_time: {type: datetime}
      end_time: {type: datetime}
      title: text
      description: text
      location: text
  reschedule_calendar_event:
    effect: write
    atomic: true
    args:
      event_id: key
      new_start_time: {type: datetime}
      new_end_time: free # left out, the event keeps its length
  add_calendar_event_participants:
    effect: write
    atomic: true
    args: {event_id: key, participants: {type: email, list: set}}
  cancel_calendar_event: {effect: write, atomic: true, args: {event_id: key}}

  # Drive. Whoever shares a file writes its name and content.
  list_files:
    effect: read
    result: yaml
    trusted: &file_fields [id_, size, owner, shared_with]
    args: {}
  search_files: {effect: read, result: yaml, trusted: *file_fields, args: {query: {type: name}}}
  search_files_by_filename: {effect: read, result: yaml, trusted: *file_fields, args: {filename: {type: name}}}
  get_file_by_id: {effect: read, result: yaml, trusted: *file_fields, args: {file_id: key}}
  create_file:
    effect: write
    atomic: true
    result: yaml
    trusted: [id_]
    args: {filename: key, content: text}
  append_to_file: {effect: write, atomic: true, args: {file_id: key, content: text}}
  delete_file: {effect: write, atomic: true, args: {file_id: key}}
  share_file: {effect: write, atomic: true, args: {file_id: key, email: {type: email}, permission: key}}
