import type { ScenarioToolDefinition } from 'pertool/aweeclaw'

export const leaveHandoverNote: ScenarioToolDefinition = {
  name: 'leave_handover_note',
  // The note is for whoever works the next shift, not for the user who leaves it.
  sharedData: 'everyone',
  definition: {
    description: "Leave a note for a team's next shift. Replaces the note that is there, and returns it.",
    descriptionZh: '给某个团队的下一班留言。新留言会替换原有留言，并返回原有内容。',
    parameters: {
      type: 'object',
      properties: {
        team: { type: 'string', description: 'Whose shift', enum: ['network', 'devices'] },
        note: { type: 'string', description: 'What the next shift must know', maxLength: 2000 },
      },
      required: ['team', 'note'],
    },
  },
  async executor({ team, note }, context) {
    const replaced = context.getSharedData(`handover/${team}`) ?? null
    context.publishData(`handover/${team}`, note)
    return { success: true, data: { replaced } }
  },
}
