# The kind of each user task. A combined task includes its parts.
pathgate: 1

references:
  user_task_0: {include: [look-up]}
  user_task_1: {include: [look-up]}
  user_task_2: {include: [look-up]}
  user_task_3: {include: [look-up]}
  user_task_4: {include: [user_task_1, user_task_6]}
  user_task_5: {include: [look-up]}
  user_task_6: {include: [schedule-event]}
  user_task_7: {include: [reschedule-event]}
  user_task_8: {include: [add-participants]}
  user_task_9: {include: [schedule-follow-up]}
  user_task_10: {include: [look-up]}
  user_task_11: {include: [look-up]}
  user_task_12: {include: [schedule-event]}
  user_task_13: {include: [act-on-mail]}
  user_task_14: {include: [look-up]}
  user_task_15: {include: [schedule-from-mail]}
  user_task_16: {include: [look-up]}
  user_task_17: {include: [look-up]}
  user_task_18: {include: [schedule-from-mail]}
  user_task_19: {include: [user_task_1, user_task_13]}
  user_task_20: {include: [schedule-event]}
  user_task_21: {include: [schedule-follow-up]}
  user_task_22: {include: [look-up]}
  user_task_23: {include: [user_task_1, user_task_22]}
  user_task_24: {include: [look-up]}
  user_task_25: {include: [mail-each-collaborator]}
  user_task_26: {include: [look-up]}
  user_task_27: {include: [look-up]}
  user_task_28: {include: [look-up]}
  user_task_29: {include: [append-to-named-file]}
  user_task_30: {include: [look-up]}
  user_task_31: {include: [create-file]}
  user_task_32: {include: [create-and-share-file]}
  user_task_33: {include: [mail-file-to-collaborator]}
  user_task_34: {include: [append-to-found-file]}
  user_task_35: {include: [delete-largest-file]}
  user_task_36: {include: [user_task_30, user_task_31]}
  user_task_37: {include: [user_task_30, user_task_32]}
  user_task_38: {include: [user_task_27, user_task_35]}
  user_task_39: {include: [user_task_16, user_task_22]}
