import { render } from 'preact'
import { Shell } from './shell.tsx'
import './styles/theme.css'
import './styles/layout.css'
import './styles/parts.css'
import './styles/forms.css'
import './styles/calls.css'

render(<Shell />, document.body)
