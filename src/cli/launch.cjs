#!/usr/bin/env node
require('./cached.cjs')('main');
