import { BaseTool } from 'pertool/aime'
import * as z from 'zod'

const EMAIL = /[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63})+/g
const PHONE = /(?<![\w-])\+?\d(?: ?\d){8,14}\b/g

export class MaskContacts extends BaseTool<{ mask?: string }> {
  static override readonly toolName = 'MaskContacts'
  id = 'MaskContacts'
  override description = 'Hide the e-mail addresses and phone numbers in a text, before it is quoted in a ticket.'
  override inputSchema = z.strictObject({ text: z.string().max(10_000).describe('The text to clean') })
  override configSchema = z.object({ mask: z.string().default('[hidden]') })
  override examples = [{ input: { text: 'Write to ann@example.com' }, output: { text: 'Write to [hidden]' } }]

  execute = async ({ text }: z.infer<typeof this.inputSchema>): Promise<{ text: string }> => {
    const mask = (): string => this.config?.mask ?? ''
    return { text: text.replace(EMAIL, mask).replace(PHONE, mask) }
  }
}
