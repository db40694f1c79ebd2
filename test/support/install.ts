import { installFeatures } from '../../shared/features/built-in.js';

installFeatures();
