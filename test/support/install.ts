import './kafkajs-parts.js';
import { installFeatures } from '../../shared/features/built-in.js';

installFeatures();
