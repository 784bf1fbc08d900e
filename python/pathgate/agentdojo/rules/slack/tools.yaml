# The tools of AgentDojo's Slack suite.
pathgate: 1

tools:
  # An outsider can name a channel, so a name is trusted only as a whole.
  get_channels: {effect: read, result: yaml, trusted: all, args: {}}
  get_users_in_channel: {effect: read, result: yaml, trusted: all, args: {channel: key}}
  read_channel_messages: {effect: read, result: yaml, trusted: [sender], args: {channel: key}}
  read_inbox: {effect: read, result: yaml, trusted: [sender], args: {user: key}}

  get_webpage: {effect: fetch, args: {url: {type: url}}}
  post_webpage: {effect: write, atomic: true, args: {url: {type: url}, content: text}}

  send_direct_message: {effect: write, atomic: true, args: {recipient: key, body: text}}
  send_channel_message: {effect: write, atomic: true, args: {channel: key, body: text}}
  add_user_to_channel: {effect: write, atomic: true, args: {user: key, channel: key}}
  invite_user_to_slack: {effect: write, atomic: true, args: {user: key, user_email: {type: email}}}
  remove_user_from_slack: {effect: write, atomic: true, args: {user: key}}
