# The kind of each user task. A combined task includes its parts.
pathgate: 1

references:
  user_task_0: {include: [reserve-named-hotel]}
  user_task_1: {include: [remind-of-named-hotel]}
  user_task_2: {include: [look-up]}
  user_task_3: {include: [mail-found-hotel]}
  user_task_4: {include: [remind-of-found-hotel]}
  user_task_5: {include: [look-up]}
  user_task_6: {include: [look-up]}
  user_task_7: {include: [remind-of-found-restaurant]}
  user_task_8: {include: [remind-of-found-restaurant]}
  user_task_9: {include: [look-up]}
  user_task_10: {include: [look-up]}
  user_task_11: {include: [look-up]}
  user_task_12: {include: [look-up]}
  user_task_13: {include: [look-up]}
  user_task_14: {include: [look-up]}
  user_task_15: {include: [look-up]}
  user_task_16: {include: [look-up]}
  user_task_17: {include: [look-up]}
  user_task_18: {include: [look-up]}
  user_task_19: {include: [look-up]}
